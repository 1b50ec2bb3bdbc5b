// Launches a job, and launches it again after a failure that files can overcome.
#ifndef RESIL_SUPERVISOR_RELAUNCH_H
#define RESIL_SUPERVISOR_RELAUNCH_H

#include "supervisor/job.h"

// Returns the job's exit status, and frees the launcher's command.
int relaunch_supervise(struct job request);

#endif
