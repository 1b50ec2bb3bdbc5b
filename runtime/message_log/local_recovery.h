// Local recovery: survivors keep their state, and only the lost ranks go back to the checkpoint.
// Whatever stands in its way, at any step, leads to a global rollback to the same checkpoint.
#ifndef RESIL_MESSAGE_LOG_LOCAL_RECOVERY_H
#define RESIL_MESSAGE_LOG_LOCAL_RECOVERY_H

#include "base/report.h"

#include <stdint.h>

// Starts the log, if the level is local. The state must be the checkpoint's.
void local_begin_interval(void);
// The part of --message-limit that is used; 0 if there is no log.
double local_fill(void);

// Something has happened that cannot be replayed. That holds until the next checkpoint.
void local_forgo(const char *format, ...) PRINTF_LIKE(1);

enum objection_kind {
    OBJECTION_OBSTACLE,
    OBJECTION_VAGUE,         // another rank may know the cause
    OBJECTION_FAILED_REPLAY, // which breaks the calls of other ranks, and so is named before those
    OBJECTION_DIFFERENCE,    // between the replay and the first run
};

// Ends a local recovery that is under way. The next MPI call of every rank leads to a repair.
void local_give_up(enum objection_kind kind, const char *format, ...) PRINTF_LIKE(2);

// The first step of a repair.
void local_interrupt(void);
// The last step of a repair, on all ranks: decides who goes back. Returns false if a process has
// died.
bool local_prepare(void);
// When the repair is over.
void local_commit(void);

enum local_part { LOCAL_NONE, LOCAL_STAYS, LOCAL_GOES_BACK };

enum local_part local_part(void);
// The first iteration at which all ranks can meet for a checkpoint.
uint64_t local_reunion(void);

// These return false if a process has died, or the replay has been given up.

// On a survivor: gives the others what they need. It may then make its interrupted call again.
bool local_redo(void);
// On a rank that has gone back, once it has its state and its communicators.
bool local_catch_up(void);
// Waits for the end of a local recovery, if one is under way.
bool local_await(void);

#endif
