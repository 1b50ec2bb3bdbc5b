// Moves large data between ranks in steps, either at once or while the program goes on. There is
// one transfer at a time.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_BULK_H
#define RESIL_CHECKPOINT_REDUNDANCY_BULK_H

#include "base/draft.h"

// The ranks must post their messages to each other in the same order, and in the same steps.
struct bulk_transfer {
    size_t steps;
    size_t window; // how many may be under way at once
    void (*post)(size_t step);
    void (*arrive)(size_t step); // its messages are complete; may be null
    void (*finish)(void);        // all are; may be null
};

void bulk_start(struct bulk_transfer bulk_transfer);
// Waits for the transfer. Returns false if a process has died; no message is then under way.
bool bulk_finish(void);

// Leaves the transfer to the program's MPI calls and loop heads, which spread it over about this
// time.
void bulk_spread(double seconds);
// The time that those took for the last transfer.
double bulk_seconds(void);

// After a revoke: waits for what is under way, and finishes the transfer if all of it has come.
void bulk_drain(void);

// For `post`. Nothing is sent for a size of 0.
void bulk_receive(void *place, size_t size, int from);
void bulk_send(const void *bytes, size_t size, int to);
// For bytes that may move.
void bulk_send_copy(const void *bytes, size_t size, int to);
void bulk_send_part(const struct draft *draft, size_t offset, size_t size, int to);

#endif
