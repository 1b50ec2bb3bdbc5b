// What `resil run` says of how the job has fared.
#ifndef RESIL_SUPERVISOR_SUMMARY_H
#define RESIL_SUPERVISOR_SUMMARY_H

#include "supervisor/launch.h"

// Says nothing if no rank has started.
void summary_print(const struct run *run, int status, bool is_stopped, double seconds);

// When a job should have had its first checkpoint, in seconds from its launch; or HUGE_VAL.
double summary_first_checkpoint_due(const struct run *run);
void summary_warn_if_no_checkpoint(const struct run *run);

#endif
