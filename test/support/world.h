// This process's place in MPI_COMM_WORLD.
#ifndef WORLD_H
#define WORLD_H

#include <mpi.h>

static inline int own_rank(void) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int rank_count(void) {
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

#endif
