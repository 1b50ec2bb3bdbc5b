// The steps that take one process from a repair back to the checkpoint. protocol.c puts them in
// order. Those that return bool give false if a process has died.
#ifndef RESIL_RECOVERY_ROLLBACK_H
#define RESIL_RECOVERY_ROLLBACK_H

#include "replay/routes.h"

// MPI is being started by a constructor. Another process replays the rest of those in place.
void rollback_note_start_before_main(void);
// Saves the state that a rollback to the start of main needs.
void rollback_note_main_entry(void);

// Sets the goal. The next loop head on the way takes it from there.
void rollback_begin(void);
// The same from inside an MPI call, which it unwinds.
__attribute__((noreturn)) void rollback_unwind(void);

// Takes the program's files back. It comes after the unwinding, in which destructors write, and
// before any replay, which reads.
bool rollback_undo(void);

// These let set-up run on towards the goal, with its answers from the log.
void rollback_replay_from_main(void);
void rollback_replay_from_loop(struct resil_loop *loop, const struct buffer *roots, struct leg leg);
// From where MPI was started. That may need an unwinding to the start of main. If it `is_early`,
// the unwinding waits for MPI_Init, which calls the second.
void rollback_replay_in_place(bool is_early);
void rollback_reach_init(void);

// At the goal: takes on the checkpoint's state, then makes its communicators and messages anew.
void rollback_restore(struct resil_loop *loop, const struct buffer *roots);
bool rollback_resume(struct resil_loop *loop);

#endif
