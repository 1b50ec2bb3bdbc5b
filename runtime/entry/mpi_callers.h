// Tells the calls that MPI makes of its own functions from the program's.
#ifndef RESIL_ENTRY_MPI_CALLERS_H
#define RESIL_ENTRY_MPI_CALLERS_H

#include <stdbool.h>

// For a call that comes while the runtime is inside MPI.
bool called_by_mpi(const void *caller);

#endif
