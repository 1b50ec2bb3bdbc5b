// Divides the ranks into parity groups.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_PARITY_GROUPS_H
#define RESIL_CHECKPOINT_REDUNDANCY_PARITY_GROUPS_H

#include "store/erasure.h"

struct parity_groups {
    int count; // 0 in a job with partner copies
    int losses;
    struct buffer ring; // the ranks, as ints, node by node; they are dealt to the groups in turn
};

struct parity_group {
    struct code code;
    int ranks[ERASURE_MOST_MEMBERS];
    int self; // the member that was asked for
};

// `hosts` names each rank's node. A group has from `members` to twice as many less one, or all the
// ranks if there are fewer. They are on different nodes if no node has more ranks than there are
// groups.
void parity_groups_form(struct parity_groups *groups, const uint64_t *hosts, int size,
                        struct code wanted);

struct parity_group parity_groups_at(const struct parity_groups *groups, int index);
struct parity_group parity_groups_of(const struct parity_groups *groups, int rank);

// Whether the loss of any one node costs no group more members than it can rebuild.
bool parity_groups_outlive_a_node(const struct parity_groups *groups, const uint64_t *hosts);

#endif
