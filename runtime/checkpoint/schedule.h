// Counts iterations, across all entries of all loops, and says at which a checkpoint is due. All
// ranks get the same answer: an interval in seconds is turned into iterations ahead of time, and
// anew when those take longer than planned or another loop begins.
#ifndef RESIL_CHECKPOINT_SCHEDULE_H
#define RESIL_CHECKPOINT_SCHEDULE_H

#include "job/job.h"

// The iteration that is running, or between loops the one to come.
uint64_t schedule_iteration(void);
// Lets `loop` count down to the next iteration that needs the runtime, `latest` at the latest.
void schedule_run(struct resil_loop *loop, uint64_t latest);
// Takes the count back from the loop, at its head or when control leaves its body.
void schedule_pause(void);
void schedule_advance(void);

// Marks the first head of an entry of a loop, and tells whether no iteration has run since.
void schedule_note_entry(const struct resil_site *site);
bool schedule_at_entry(void);

enum due { NOT_DUE, DUE, DUE_FAILED };

enum due schedule_check(const struct resil_site *site);
void schedule_request(void);
// The first iteration at which this rank could still come to a checkpoint.
uint64_t schedule_next_chance(void);
void schedule_request_after_resume(void);
// Whether this rank has a request that no checkpoint has met yet.
bool schedule_is_requested(void);
// Whether this rank would have the checkpoint that is due go to files.
bool schedule_wants_file(void);
// Tells the other ranks that this one has left a loop.
void schedule_leave(void);

// After each attempt at a checkpoint. `furthest` is the highest iteration of any rank at it.
void schedule_note_checkpoint(uint64_t furthest, double cost, bool was_for_files);

// What a checkpoint holds of the schedule.
struct position {
    uint64_t iteration;
    uint64_t furthest;
    uint64_t last_filed;
    uint64_t at_entry;
};

struct position schedule_position(uint64_t furthest, bool is_for_files);
// With `reunion` above 0, the next checkpoint is at that iteration, and nothing is agreed before.
void schedule_resume(struct position position, const struct resil_site *site, uint64_t reunion);
// The same on a rank that keeps its state.
void schedule_hold(uint64_t reunion);
void schedule_start_over(void);

// Completes the rounds that are under way, once all ranks are at the end. False after a death.
bool schedule_finish(void);

// Before a repair: lets go of the rounds that are under way.
void schedule_drain(void);

#endif
