// The memory that is attached to dynamic windows.
#ifndef RESIL_MPI_DYNAMIC_WINDOWS_H
#define RESIL_MPI_DYNAMIC_WINDOWS_H

#include "mpi/windows.h"

void dynamic_windows_start(void);

void dynamic_window_open(const struct window *window);
void dynamic_window_close(const struct window *window);

// False for a window from a checkpoint of format 1, which has no list of its memory.
bool dynamic_window_is_listed(const struct window *window);
bool dynamic_window_holds(const struct window *window, struct range range);

// After a restore. Returns MPI's error.
int dynamic_window_attach_again(const struct window *window);

#endif
