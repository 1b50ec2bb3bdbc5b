// The intervals of checkpoints: that of --every, and that of --file-every.
#ifndef RESIL_CHECKPOINT_CADENCE_H
#define RESIL_CHECKPOINT_CADENCE_H

#include "checkpoint/rounds.h"

void cadence_choose(const struct resil_site *site);
// Whether the ranks must agree on times, orders, health or the log, rather than only count.
bool cadence_needs_rounds(void);
// The first iteration at which a count runs out, or UINT64_MAX.
uint64_t cadence_next_count(void);

// Says how things will stand at iteration `next`, in `seconds` from now.
void cadence_forecast(struct tally *own, uint64_t next, double seconds);
// Reads the forecasts of all ranks. Returns whether a checkpoint is due, and lowers `round_seconds`
// to how long the next round may take.
bool cadence_conclude(const struct tally *all, double *round_seconds);
// The time by which the next checkpoint is due by this rank's own figures, or HUGE_VAL.
double cadence_deadline(void);
// Forgets the hosts' warnings until the next round, as a new process has not heard of them.
void cadence_calm(void);
bool cadence_wants_file(uint64_t iteration);

// After each attempt at a checkpoint.
void cadence_note(enum cadence_kind kind, uint64_t iteration, double cost);
uint64_t cadence_last(enum cadence_kind kind);
// A meeting that this rank did not wait for has turned out to be at `iteration`.
void cadence_catch_up(uint64_t iteration);

// When the program's set-up began, or began again.
extern double cadence_set_up_start;
// On rank 0, after a checkpoint: tells the user and `resil run` of the interval.
void cadence_report(void);

#endif
