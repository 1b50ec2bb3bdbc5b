// Where a process can meet a failure. protocol.c has what follows.
#ifndef RESIL_RECOVERY_PROTOCOL_H
#define RESIL_RECOVERY_PROTOCOL_H

#include "base/buffer.h"
#include "mpi/hooks.h"
#include "recovery/plan.h"
#include "resil_abi.h"

// In one of the program's MPI calls.
extern const struct failure_handler protocol_in_calls;

// While the job starts. protocol_take_over must follow.
void protocol_fail_at_start(void);
// Inside MPI_Init, on a spare or a process that resumes from files. Returns once it has a rank.
// `is_early` says that the program has not yet called MPI_Init.
void protocol_take_over(bool is_early);

// In the runtime's work at a loop's head. A process that is live afterwards keeps its state.
void protocol_fail_at_head(void);
// At a head, while unwinding or replaying. Sets the loop's exit if the goal lies further out or
// further on, and its `recovered` if this is the goal. Returns whether it changed the state.
bool protocol_pass_head(struct resil_loop *loop, const struct buffer *roots);
// After an unwinding that has come as far as the start of main.
void protocol_pass_main_entry(void);

// Waits for all ranks to come as near to the end. After PLAN_RECOVER this rank must go back.
enum verdict protocol_conclude(enum nearness nearness);

#endif
