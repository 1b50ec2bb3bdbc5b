// What the program attaches to communicators, datatypes and windows: attributes and names.
#ifndef RESIL_MPI_ATTRIBUTES_H
#define RESIL_MPI_ATTRIBUTES_H

#include "mpi/handles.h"

void attributes_start(void);

// Both run the program's callbacks, up to the first that fails, and return its error.
int attributes_copy(any_handle from, any_handle to);
int attributes_clear(any_handle object);

// Returns how often this has been called for the object.
uint64_t attributes_count_duplicate(any_handle object);

#endif
