// In a repair, the ranks find out whether the survivors can keep their state.
#ifndef RESIL_LOCAL_CONSENT_H
#define RESIL_LOCAL_CONSENT_H

#include "local/local.h"

enum objection_kind {
    OBJECTION_OBSTACLE,
    OBJECTION_VAGUE,      // another rank may know the cause
    OBJECTION_DIFFERENCE, // between the replay and the first run
};

struct objection {
    struct problem problem;
    enum objection_kind kind;
};

struct consent {
    enum local_part part;
    double seconds_lost; // since the checkpoint
    uint64_t reunion;
};

// If any rank objects, the part stays LOCAL_NONE and one of them says why. Otherwise the ranks that
// go back have their choices and receipts. Returns false if a process has died.
bool consent_seek(struct objection *own, double seconds_lost, struct consent *consent);

#endif
