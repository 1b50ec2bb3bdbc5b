// Brings the ranks together for a checkpoint, and keeps them from waiting for one that will not
// come. A rank that leaves a loop says so in a round, and repeats that until all have left.
#ifndef RESIL_CHECKPOINT_MEETINGS_H
#define RESIL_CHECKPOINT_MEETINGS_H

#include "checkpoint/rounds.h"

// Waits for a round of a rank that is in a loop. Gives LATE also if it shows that others have left.
enum arrival meetings_await(struct round *round, double seconds);

// Whether some ranks have left this entry of the loop, which therefore has no more checkpoints.
bool meetings_are_over(void);

// Waits for all ranks, with patience. `ballot` becomes the tally of all; after ARRIVED, all get
// that.
enum arrival meetings_meet(struct tally *ballot);
// The ranks that have met vote again.
enum arrival meetings_vote(struct tally *ballot);

// Looks at the last meeting that this rank did not wait for. Returns the furthest iteration at
// which a rank came to it, or 0.
uint64_t meetings_review(void);

void meetings_leave(uint64_t iteration);
// Says so once more, after a repair.
void meetings_leave_again(void);

struct departures {
    uint64_t behind; // iterations that the longest-running rank has counted more than this one
    bool were_mixed;
};

// Waits for all ranks to leave the loops that this one has left.
enum arrival meetings_settle(struct departures *departures, double seconds);

// Before a repair.
void meetings_drop_all(void);

#endif
