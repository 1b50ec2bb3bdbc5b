/* Resil by hand. These functions work beside the directives, or with no instrumenter at all:
 * include this header and link with -lresil ahead of the MPI library. */
#ifndef RESIL_H
#define RESIL_H

#include <stddef.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

enum resil_role {
    RESIL_INITIAL,    /* no failure so far */
    RESIL_SURVIVOR,   /* this process lived through the last failure */
    RESIL_REPLACEMENT /* this process took over a rank in the last failure */
};

enum resil_role resil_role(void);

/* Adds a function to call after each recovery, once the state is restored and before the loop goes
 * on. Callbacks run in the order they were added, and may communicate. */
void resil_on_survivor(void (*callback)(void *context), void *context);
void resil_on_replacement(void (*callback)(void *context), void *context);

/* Adds `size` bytes at `address` to every checkpoint, as they are. Call it outside loops. */
void resil_protect(void *address, size_t size);
void resil_unprotect(void *address);

/* Asks for a checkpoint at the next loop head. Every rank calls it, in the same iteration. */
void resil_checkpoint(void);

/* The loop directive as a function: calls `step` until it returns 0, with the loop's head before
 * each call. C code below `step` needs unwind tables, which gcc and clang give by default. */
void resil_iterate(int (*step)(void *context), void *context);

/* Tells the runtime at start-up that the program has a loop; including this header does so. */
void resil_expect_loops(void);
#ifndef RESIL_RUNTIME
static __attribute__((__constructor__, __used__)) void resil_announce(void) {
    resil_expect_loops();
}
#endif

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#endif
