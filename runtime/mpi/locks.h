// One-sided accesses that the target takes no part in. A rank serves them whenever it is inside
// MPI.
#ifndef RESIL_MPI_LOCKS_H
#define RESIL_MPI_LOCKS_H

#include "mpi/windows.h"

// Call it when a window exists, and real communicators do. A repair stops the service.
void locks_serve(bool serves);

// Completes this rank's accesses to one target.
void locks_flush(struct window *window, int target, const char *call);

// In a replay: repeats the accesses of other ranks that the log has at this point.
void locks_replay(void);

#endif
