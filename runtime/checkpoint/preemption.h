// Ends a stride of iterations early, at the same head on all ranks, when it takes longer than
// planned. A rank whose timer expires proposes the head after its next, and the last of the
// proposed heads is taken. It cannot simply wait, since a rank that is ahead may need it to go on.
#ifndef RESIL_CHECKPOINT_PREEMPTION_H
#define RESIL_CHECKPOINT_PREEMPTION_H

#include "ulfm/team.h"

// All ranks call this at the same place among their rounds. The stride is to end at iteration `end`
// and by the time `deadline`. A rank waits `patience` for the others' proposals, or an iteration.
void preemption_open(uint64_t end, double deadline, double patience);
// The next iteration at which there is something to do, or UINT64_MAX.
uint64_t preemption_next(void);
// At a head before the end of the stride. Gives ARRIVED if the stride ends here.
enum arrival preemption_check(uint64_t iteration);
// Must come before any other round. Gives LATE if this rank has not learnt within `seconds` whether
// the others make another attempt.
enum arrival preemption_close(double seconds);
// Takes no further part.
void preemption_drop(void);

#endif
