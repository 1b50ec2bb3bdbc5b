// A spare that prepares to take a living rank: it gets a copy of the last checkpoint, runs that
// rank's set-up, and waits at the head of the loop. It can then take no other rank.
#ifndef RESIL_MOVE_UNDERSTUDY_H
#define RESIL_MOVE_UNDERSTUDY_H

#include "recover/job.h"

struct understudy {
    int rank;       // NO_RANK in any other process
    int process;    // that has it now, in job.everyone
    int64_t leg;    // to the loop of the first copy
    bool is_final;  // it has the checkpoint at which the job stands
    bool was_slow;  // its rank has moved for that
    bool has_begun; // to wait
};

extern struct understudy understudy;

static inline bool understudy_is_this(void) {
    return understudy.rank != NO_RANK;
}

// A spare sleeps. Returns true if it has become an understudy, and false if a repair is due.
bool understudy_await_call(void);
// At the head of the loop. Returns when a repair is due.
void understudy_await_switch(void);
// For one that cannot go on. The job does not need it, so only this process ends.
__attribute__((noreturn)) void understudy_quit(const char *why);

#endif
