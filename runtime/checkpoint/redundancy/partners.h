// Chooses which rank holds each rank's checkpoint.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_PARTNERS_H
#define RESIL_CHECKPOINT_REDUNDANCY_PARTNERS_H

#include "base/buffer.h"

struct neighbours {
    int partner;   // holds this rank's copy
    int held_rank; // this rank holds its copy
};

// `hosts` names each rank's node. Sets `ring` to the ranks, as ints, node by node.
void partners_form_ring(const uint64_t *hosts, int size, struct buffer *ring);

// Every rank is the partner of exactly one, and on another node
// than that one unless a single node has more than half the ranks.
struct neighbours partners_of(int rank, const uint64_t *hosts, int size);

// How many ranks share a node with their partner, if those were chosen when `earlier_hosts` were
// the hosts.
int partners_on_one_node(const uint64_t *earlier_hosts, const uint64_t *hosts, int size);

#endif
