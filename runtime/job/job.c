#include "job/job.h"

struct job job = {.rank = NO_RANK};
struct executable executable;
