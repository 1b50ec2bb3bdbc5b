// New communicators from old.
#ifndef RESIL_MPI_DERIVE_H
#define RESIL_MPI_DERIVE_H

#include "mpi/comms.h"

// MPI_Comm_split, which every other way to make a communicator comes down to. Gives null for the
// colour MPI_UNDEFINED.
struct comm *derive_by_split(const char *call, struct comm *parent, int colour, int key);

static inline MPI_Comm comm_handle(struct comm *comm) {
    return comm ? (MPI_Comm)comm : MPI_COMM_NULL;
}

#endif
