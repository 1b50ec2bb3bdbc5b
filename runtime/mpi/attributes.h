// What the program attaches to communicators and datatypes: attributes and names.
#ifndef RESIL_MPI_ATTRIBUTES_H
#define RESIL_MPI_ATTRIBUTES_H

#include "mpi/handles.h"

void attributes_start(void);

// Both run the program's callbacks, and return the first error that one gives.
int attributes_copy(any_handle from, any_handle to);
int attributes_clear(any_handle object);

#endif
