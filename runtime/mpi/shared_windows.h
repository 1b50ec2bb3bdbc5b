// The memory of MPI_Win_allocate_shared. The window's first rank saves it, as a mapping of its own.
// The others keep only its addresses, and after a restore they attach to it again.
#ifndef RESIL_MPI_SHARED_WINDOWS_H
#define RESIL_MPI_SHARED_WINDOWS_H

#include "mpi/windows.h"

void shared_windows_start(void);

// All members take part. Gives the window its `base`.
int shared_window_open(struct window *window, const char *call);
void shared_window_close(const struct window *window);
// After a restore. Returns MPI's error.
int shared_window_connect(const struct window *window);

// Puts what has changed in the memory into the set-up log, since a replay runs alone. Large
// memory is looked at only if `is_synchronized`.
void shared_windows_log_changes(bool is_synchronized);
// Applies such an entry.
void shared_windows_replay(struct reader entry);

// Whether this rank shares such memory with another, and so must stay on its node.
bool shared_windows_tie_rank(void);

#endif
