// Which ranks guard this one's checkpoints, and whose it guards.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_REDUNDANCY_H
#define RESIL_CHECKPOINT_REDUNDANCY_REDUNDANCY_H

#include "checkpoint/redundancy/parity_groups.h"
#include "checkpoint/redundancy/partners.h"

struct redundancy {
    struct neighbours neighbours;
    struct parity_groups groups;      // whose parity is held
    struct parity_groups next_groups; // in a repair, those that suit the new placement
    struct parity_group own_group;    // in `groups`
    int members;                      // that a parity group should have; 0 for partner copies
    uint64_t parity_from;             // the first epoch with parity, if the job has changed to it
    int distrusted_copies;            // so many of those held are not what their sums say
};

extern struct redundancy redundancy;

// After a survey of the processes: sets the neighbours and the next groups.
void redundancy_choose(void);
// Once all have agreed: puts the held rank and the groups in force.
void redundancy_adopt(void);
// The size of the parity groups that take least memory and outlive a node; 0 if none does.
int redundancy_best_parity(void);
// On all ranks, before that epoch is sent. With no members, undoes that.
void redundancy_change_to_parity(int members, uint64_t epoch);
// Whether one of several nodes has more members of a parity group than can be rebuilt.
bool redundancy_risks_a_group(void);

#endif
