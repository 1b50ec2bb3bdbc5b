// Has the scheduler run the sentinels, beside the launches.
#ifndef RESIL_SUPERVISOR_SENTINEL_STEP_H
#define RESIL_SUPERVISOR_SENTINEL_STEP_H

#include "supervisor/allocation.h"

#include <sys/types.h>

// Returns the process of srun or flux, or 0 under another scheduler. It ends when the sentinels
// have.
pid_t sentinel_step_start(enum launcher_kind launcher, const struct allocation *allocation);

#endif
