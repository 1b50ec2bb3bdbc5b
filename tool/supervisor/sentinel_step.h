// A step of Slurm that runs the sentinels, beside the steps of the launches.
#ifndef RESIL_SUPERVISOR_SENTINEL_STEP_H
#define RESIL_SUPERVISOR_SENTINEL_STEP_H

#include "supervisor/allocation.h"

#include <sys/types.h>

// Returns the process of srun, or 0 outside Slurm. The step ends when its sentinels have.
pid_t sentinel_step_start(const struct allocation *allocation);

#endif
