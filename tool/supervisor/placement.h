// Keeps spares and spare hosts apart from the ranks, so that one host's loss does not take both.
#ifndef RESIL_SUPERVISOR_PLACEMENT_H
#define RESIL_SUPERVISOR_PLACEMENT_H

#include "supervisor/allocation.h"

struct placement_request {
    int ranks;
    int spares;
    int spare_hosts;
    const char *own_host; // mpirun numbers its processes first
};

// Puts the hosts in the order of their processes, and sets the number of each. A spare host takes
// the place of a lost one, so that the other ranks stay with their checkpoints. Returns false if
// the launcher is to place them: because it would do as well, or because they do not fit.
bool placement_make(struct allocation *allocation, struct placement_request request);

// How many ranks the fullest host has, or 0 if they do not fit beside the spare hosts.
int placement_most_ranks(struct allocation *allocation, struct placement_request request);

#endif
