// The start and the end of MPI as the program sees them, and its clock and memory.
#ifndef RESIL_LIFECYCLE_WORLD_H
#define RESIL_LIFECYCLE_WORLD_H

#include <stdbool.h>

// Makes "MPI_Init has been called" part of the state, since main may run again.
void world_start(void);

// Starts MPI for the program, unless it runs already. Returns the level of threads that it gets.
int world_open(int *argc, char ***argv, int required);

// From MPI_Init to MPI_Finalize.
bool world_is_in_use(void);

#endif
