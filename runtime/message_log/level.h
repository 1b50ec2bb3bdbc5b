// Chooses between local recovery and global rollback, from the setting, the shape of the loop and
// what logging costs. All ranks choose alike, and a job that has turned to global stays so.
#ifndef RESIL_MESSAGE_LOG_LEVEL_H
#define RESIL_MESSAGE_LOG_LEVEL_H

#include "checkpoint/rounds.h"

bool level_is_local(void);
// Whether the time spent on logging decides.
bool level_is_measured(void);

void level_note_site(const struct resil_site *site);
// The program acts on its role after a failure.
void level_note_callbacks(void);
// From inside an MPI call.
void level_note_caller(void);
// Null if this rank knows no reason why the level cannot be local.
const char *level_obstacle(void);

// A checkpoint that the log has brought forward is part of its cost.
void level_charge(double seconds);

void level_vote(struct tally *own);
// Lowers `round_seconds` while a decision is still to come.
void level_hasten(const struct tally *all, double *round_seconds);
void level_review(const struct tally *all);
// The same at a commit.
void level_settle(const struct tally *all);
// After a repair.
void level_rejoin(bool all_are_local);

#endif
