// Moves large data between ranks in steps, either at once or while the program goes on. There is
// one consignment at a time.
#ifndef RESIL_RECOVER_COURIER_H
#define RESIL_RECOVER_COURIER_H

#include "base/draft.h"

// The ranks must post their messages to each other in the same order, and in the same steps.
struct consignment {
    size_t steps;
    size_t window; // how many may be under way at once
    void (*post)(size_t step);
    void (*arrive)(size_t step); // its messages are complete; may be null
    void (*finish)(void);        // all are; may be null
};

void courier_start(struct consignment consignment);
// Waits for the consignment. Returns false if a process has died; no message is then under way.
bool courier_finish(void);

// Leaves the consignment to courier_advance, which spreads it over about this time.
void courier_spread(double seconds);
// Whether courier_advance has work.
extern bool courier_is_busy;
// A failure only stops it: the program's own calls will find that.
void courier_advance(void);
// The time that it took for the last consignment.
double courier_seconds(void);

// After a revoke: waits for what is under way, and finishes the consignment if all of it has come.
void courier_drain(void);

// For `post`. Nothing is sent for a size of 0.
void courier_receive(void *place, size_t size, int from);
void courier_send(const void *bytes, size_t size, int to);
// For bytes that may move.
void courier_send_copy(const void *bytes, size_t size, int to);
void courier_send_part(const struct draft *draft, size_t offset, size_t size, int to);

#endif
