// Decides between spares and relaunch, and refuses settings that the choice leaves without meaning.
#ifndef RESIL_SUPERVISOR_LEVELS_H
#define RESIL_SUPERVISOR_LEVELS_H

#include "supervisor/job.h"

// `flags` names the options that the command line gave, without their dashes.
void levels_settle(struct job *job, const struct words *flags);

// In the job and in its variable.
void levels_set_spares(struct job *job, int spares);
// NULL if this MPI and launcher allow them.
const char *levels_why_no_spares(const struct launcher *launcher);

// Whether the launcher is to let the job outlive a death.
bool levels_tolerate_faults(const struct job *job);

#endif
