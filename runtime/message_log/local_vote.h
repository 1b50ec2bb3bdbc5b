// In a repair, the ranks find out whether the survivors can keep their state.
#ifndef RESIL_MESSAGE_LOG_LOCAL_VOTE_H
#define RESIL_MESSAGE_LOG_LOCAL_VOTE_H

#include "message_log/local_recovery.h"

struct objection {
    struct problem problem;
    enum objection_kind kind;
};

struct local_vote {
    enum local_part part;
    double seconds_lost; // since the checkpoint
    uint64_t reunion;
};

// If any rank objects, the part stays LOCAL_NONE and one of them says why. Otherwise the ranks that
// go back have their choices and receipts. Returns false if a process has died.
bool local_vote_hold(struct objection *own, double seconds_lost, struct local_vote *local_vote);

#endif
