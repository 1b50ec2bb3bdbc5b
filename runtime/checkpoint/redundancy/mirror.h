// Partner copies: each rank holds the checkpoints of one other. Functions that return bool give
// false if a process has died.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_MIRROR_H
#define RESIL_CHECKPOINT_REDUNDANCY_MIRROR_H

#include "checkpoint/redundancy/outgoing.h"
#include "checkpoint/redundancy/partners.h"
#include "store/cache.h"

// Starts a bulk transfer of the blocks that the partner lacks. `bytes` gets their size. Either
// neighbour may be MPI_PROC_NULL.
bool mirror_start(const struct outgoing *outgoing, struct neighbours neighbours, size_t *bytes);

#endif
