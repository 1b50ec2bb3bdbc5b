// Displacements that are addresses, or distances between the stack, the heap and globals. They
// differ between processes, so a datatype keeps them as pointers, which a restore relocates.
#ifndef RESIL_MPI_ADDRESSES_H
#define RESIL_MPI_ADDRESSES_H

#include <mpi.h>
#include <stdbool.h>

// The displacement is `to` less `from`, which is null for an address.
struct distance {
    const char *to;
    const char *from;
};

// Returns false for a plain offset. Ends the job, naming `call`, for an address that it can neither
// explain nor keep in place.
bool addresses_explain(MPI_Aint displacement, struct distance *distance, const char *call);

#endif
