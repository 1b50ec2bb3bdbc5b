// MPI's own one-sided calls, for a job without spares. Every access lies in a passive epoch that
// Resil opens, so a rank can complete its own at any time, and a restore only has to take the locks
// again. What a checkpoint holds of a window is the same with and without these.
#ifndef RESIL_MPI_NATIVE_WINDOWS_H
#define RESIL_MPI_NATIVE_WINDOWS_H

#include "mpi/windows.h"

struct native;

// All members take part. The window stays without a native one if MPI cannot make that.
void native_open(const struct window *window);
void native_close(const struct window *window);
// Null if it has none, or this process is not live.
struct native *native_of(const struct window *window);

// Functions that return int give MPI's error. These two do nothing without a native window.
int native_attach(const struct window *window, struct range range);
void native_detach(const struct window *window, const void *start);

// `kind` is MPI's.
int native_lock(struct native *native, int target, int kind);
// MPI may put off a lock until the first access.
int native_hold_lock(struct native *native, int target);
int native_unlock(struct native *native, int target);

// Its types are the program's handles or real ones.
int native_access(struct native *native, const struct rma_call *rma_call);
int native_flush(struct native *native, int target);
int native_flush_all(struct native *native);

// Makes and completes accesses that were queued, and appends their answers. In set-up the target
// also gets them for its log.
int native_carry_out(struct native *native, int target, struct reader operations,
                     struct buffer *answers);
// Takes those that other ranks have made, and gives each batch to `visit`.
void native_take_notices(struct native *native,
                         void (*visit)(const struct window *window, struct reader operations));

#endif
