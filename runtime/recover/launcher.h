// Asks the launcher, through PMIx, to end the job.
#ifndef RESIL_RECOVER_LAUNCHER_H
#define RESIL_RECOVER_LAUNCHER_H

#include <stdbool.h>

// Returns false if the launcher cannot be reached.
bool launcher_end_job(int status);

#endif
