// Decides between spares and relaunch, and refuses settings that the choice leaves without meaning.
#ifndef RESIL_SUPERVISOR_LEVELS_H
#define RESIL_SUPERVISOR_LEVELS_H

#include "supervisor/job.h"
#include "supervisor/placement.h"

// Gives each spare host as many spares as the fullest other host has ranks.
void levels_add_spare_hosts(struct job *job);

// `flags` names the options that the command line gave, without their dashes.
void levels_settle(struct job *job, const struct words *flags);
// Says in one line which recovery the job has, and why.
void levels_announce(const struct job *job, bool has_node_memory);

struct placement_request levels_placement(const struct job *job);

// In the job and in its variable.
void levels_set_spares(struct job *job, int spares);
// NULL if this MPI and launcher allow them.
const char *levels_why_no_spares(const struct launcher *launcher);

// Whether the launcher is to let the job outlive a death.
bool levels_tolerate_faults(const struct job *job);

#endif
