// One-sided accesses that the target takes no part in. Without a native window, a rank serves them
// whenever it is inside MPI.
#ifndef RESIL_MPI_LOCKS_H
#define RESIL_MPI_LOCKS_H

#include "mpi/native_windows.h"

// Call it when a window exists, and real communicators do. A repair stops the service.
void locks_serve(bool serves);

// Completes this rank's accesses to one target.
void locks_flush(struct window *window, int target, const char *call);

// Takes the lock that the program has asked of a target, unless it has been. Returns MPI's error.
int locks_take(struct window *window, struct native *native, int target);
// After a restore, on all members. Returns MPI's error.
int locks_rebuild(struct window *window);

// Puts a batch of another rank's accesses into the set-up log, and repeats such an entry.
void locks_log(const struct window *window, struct reader operations);
void locks_replay(struct reader entry);

#endif
