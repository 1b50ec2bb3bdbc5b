// Brings the threads of an OpenMP team together at the head of a loop that all of them run. Each
// counts down by itself. The main thread's loop is the one that the rest of the runtime sees.
#ifndef RESIL_ENTRY_PARALLEL_LOOP_H
#define RESIL_ENTRY_PARALLEL_LOOP_H

#include "base/buffer.h"
#include "resil_abi.h"

typedef int parallel_loop_work(struct resil_loop *loop, const void *argument);

// Whether this thread belongs to a team that the main thread has started outside any other.
bool parallel_loop_is_possible(void);
void parallel_loop_join(struct resil_loop *loop);
// Whether this thread has joined with `loop`.
bool parallel_loop_holds(const struct resil_loop *loop);
// This thread's in the team that runs the loop, or 0.
int parallel_loop_number(const struct resil_loop *loop);
// Call it before an exit resets the countdown, which tells the iteration.
void parallel_loop_note_exit(const struct resil_loop *loop);
void parallel_loop_part(const struct resil_loop *loop);

// For every thread, with its places. The main thread does `work` while the others wait. All get its
// result, and its loop's countdown, exit and role.
int parallel_loop_delegate(const struct resil_place *places, parallel_loop_work *work,
                           const void *argument);
// During such work: adds the variables of the other threads, in the order of their numbers.
void parallel_loop_add_roots(struct buffer *roots);

#endif
