// The steps that make the job whole again, in which every living process takes part, spares too.
// protocol.c puts them in order. Those that return bool give false if a further process has died.
#ifndef RESIL_RECOVERY_REPAIR_H
#define RESIL_RECOVERY_REPAIR_H

#include "recovery/plan.h"

struct repair {
    enum nearness nearness; // as this process knows it
    struct plan plan;
    struct inventory *processes; // the living
    int count;
};

// Whether the last repair has moved ranks and lost none. It holds until they resume.
extern bool repair_is_move;

void repair_begin(void);
// Interrupts every process, and ends all traffic that is under way.
void repair_revoke(void);
// The processes tell each other what they hold, and all work out the same plan.
bool repair_plan(struct repair *repair, bool is_whole);
// Spares take their ranks, and all keep only the chosen checkpoint. Ends the job if the plan has
// found no way on.
void repair_adopt(const struct repair *repair);
// Makes the runtime's communicators, and chooses partners. The job's start does that too.
bool repair_regroup(void);
// Does not return in a process that the job no longer needs.
void repair_end(const struct plan *plan);
void repair_release(struct repair *repair);

#endif
