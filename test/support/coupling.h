// What the recovery tests share: a value that passes through every rank, so that a wrong bit in any
// rank's state shows in all results.
#ifndef COUPLING_H
#define COUPLING_H

#include "world.h"

#include <mpi.h>
#include <stdio.h>

enum { STEPS = 20 };

static inline double couple(double value) {
    int rank = own_rank(), size = rank_count();
    double neighbours = 0, largest = 0;
    MPI_Sendrecv(&value, 1, MPI_DOUBLE, (rank + 1) % size, 0, &neighbours, 1, MPI_DOUBLE,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(&value, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return 0.5 * value + 0.25 * neighbours + 0.125 * largest + rank + 1;
}

static inline int finish(double value) {
    printf("result %d %a\n", own_rank(), value);
    return MPI_Finalize();
}

#endif
