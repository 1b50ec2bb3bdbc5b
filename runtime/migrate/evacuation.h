// Moves living ranks to spares, in two steps that each follow a checkpoint. At the first, a rank
// gets a successor. At the second, once all of those are ready, it sends what has changed; a
// repair then gives the successor its place, and all go on from that checkpoint.
#ifndef RESIL_MIGRATE_EVACUATION_H
#define RESIL_MIGRATE_EVACUATION_H

#include "checkpoint/rounds.h"
#include "options/control.h"

void evacuation_vote(struct tally *own);
// After a planning round. Returns whether a checkpoint is due, and may shorten the next round.
bool evacuation_conclude(const struct round *round, double *round_seconds);

// What the checkpoint with these votes is for.
bool evacuation_begins(const struct tally *all);
bool evacuation_switches(const struct tally *all);

// On all ranks, after the commit. These return false if a repair is due.
bool evacuation_begin(const struct order *order, struct answer *answer);
bool evacuation_switch(void);

// Before a repair; and once it has a plan, with the process that is this rank's successor.
void evacuation_interrupt(void);
void evacuation_rejoin(int process);

#endif
