// A spare that prepares to take a living rank: it gets a copy of the last checkpoint, runs that
// rank's set-up, and waits at the head of the loop. It can then take no other rank.
#ifndef RESIL_MIGRATE_SUCCESSOR_H
#define RESIL_MIGRATE_SUCCESSOR_H

#include "job/job.h"

struct successor {
    int rank;       // NO_RANK in any other process
    int process;    // that has it now, in team.everyone
    int64_t leg;    // to the loop of the first copy
    bool is_final;  // it has the checkpoint at which the job stands
    bool was_slow;  // its rank has moved for that
    bool has_begun; // to wait
};

extern struct successor successor;

static inline bool successor_is_this(void) {
    return successor.rank != NO_RANK;
}

// A spare sleeps. Returns true if it has become a successor, and false if a repair is due.
bool successor_await_call(void);
// At the head of the loop. Returns when a repair is due.
void successor_await_switch(void);

#endif
