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

enum { RESIL_UNKNOWN = -1 };

/* What the launcher does not give is RESIL_UNKNOWN, or an empty text. */
struct resil_launch {
    char launcher[16]; /* "prrte", "orte", "hydra", "slurm", "flux", "pals", "pmix" or "none" */
    int rank;          /* in the program's MPI_COMM_WORLD; unknown in a spare */
    int size;          /* of that communicator, so without the spares */
    int local_rank;    /* among the job's processes on this host, spares included */
    int is_spare;
    char job_id[256];           /* the launcher's name for this launch */
    char scheduler_job_id[256]; /* Slurm's, whichever launcher runs inside its job */
    char coordinator[256];      /* the name or address of the launcher's host */
    char addresses[1024];       /* all that are known of that host, with commas between */
};

/* Works before MPI_Init too. A set-up that is replayed gets the answers that it first got. */
void resil_get_launch(struct resil_launch *launch);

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
