// A private directory in each host's memory, for checkpoints that outlive a launch. The host's
// sentinel holds it, and removes it when the job ends.
#ifndef RESIL_SUPERVISOR_NODE_MEMORY_H
#define RESIL_SUPERVISOR_NODE_MEMORY_H

#include <stdbool.h>

// Names the directory, if the job has one.
#define NODE_MEMORY_VARIABLE "RESIL_NODE_MEMORY"

// In `resil run`: chooses the name, and has the job's checkpoints written there.
void node_memory_choose(void);
void node_memory_forgo(void);

// On each host. These do nothing in a job without the directory.

// Makes it unless it exists, and fails if it is not the user's own.
void node_memory_make(void);
// Keeps it from being taken for abandoned, and removes those of other jobs that are.
void node_memory_hold(void);
void node_memory_empty(void);
void node_memory_remove(void);

#endif
