#include "files/write_guard.h"

void (*write_guard)(void);
