// Takes a process from a repair back to the checkpoint: unwind, replay, restore.
#ifndef RESIL_RECOVERY_RECOVERY_H
#define RESIL_RECOVERY_RECOVERY_H

#include "replay/routes.h"

// After a repair, on a survivor: sets the goal. The next loop head on the way takes it from there.
void recovery_begin(void);
// After a repair: returns whether this rank keeps its state, and has done its part of a local
// recovery. If not, it must go back.
bool recovery_stay(void);
// A failure has met the runtime at a loop's head. A process that is live afterwards keeps its
// state.
void recovery_repair_at_head(void);
// recovery_begin from inside an MPI call, which it unwinds.
__attribute__((noreturn)) void recovery_unwind(void);
// After a repair, inside MPI_Init, as on a spare that has been given a rank. May unwind to the
// start of main.
void recovery_take_over(void);

// If MPI was started earlier, that unwinding waits for MPI_Init, which calls this.
void recovery_reach_init(void);

// At the start of main: the first time, and after each unwinding that comes that far.
void recovery_note_main_entry(void);
void recovery_return_to_main_entry(void);

// At a head, while unwinding or replaying. Sets the loop's exit if the goal lies further out or
// further on, and its `recovered` if this is the goal. Returns whether it changed the state.
bool recovery_at_head(struct resil_loop *loop, const struct buffer *roots);

// Ends the job: a replay has come to something that its log does not have.
__attribute__((noreturn)) void recovery_diverge(const char *format, ...) PRINTF_LIKE(1);

#endif
