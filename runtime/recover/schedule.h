// Counts iterations, across all entries of all loops, and says at which a checkpoint is due. All
// ranks get the same answer: an interval in seconds is turned into iterations ahead of time.
#ifndef RESIL_RECOVER_SCHEDULE_H
#define RESIL_RECOVER_SCHEDULE_H

#include "recover/job.h"

// The iteration that is running, or between loops the one to come.
uint64_t schedule_iteration(void);
// Lets `loop` count down to the next iteration that needs the runtime, `latest` at the latest.
void schedule_run(struct resil_loop *loop, uint64_t latest);
// Takes the count back from the loop, at its head or when control leaves its body.
void schedule_pause(void);
void schedule_advance(void);

// Marks the first head of an entry of a loop, and tells whether no iteration has run since.
void schedule_note_entry(void);
bool schedule_at_entry(void);

enum due { NOT_DUE, DUE, DUE_FAILED };

enum due schedule_check(const struct resil_site *site);
void schedule_request(void);
// After each attempt at a checkpoint.
void schedule_note_checkpoint(double cost);
// After a restore.
void schedule_resume(uint64_t iteration, bool at_entry, const struct resil_site *site);

// Both end the agreement that is under way; the first needs its communicator to be revoked.
void schedule_drain(void);
void schedule_finish(void);

// Daly's estimate of the best time between checkpoints.
double schedule_best_interval(double cost, double mtbf);

#endif
