// The state here is private, so a result survives a kill only if this file was instrumented too.
#include "ring.h"

#include <mpi.h>

static unsigned long history = 1;

unsigned long ring_pass(unsigned long value) {
    int rank, ranks;
    unsigned long received;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Sendrecv(&value, 1, MPI_UNSIGNED_LONG, (rank + 1) % ranks, 0, &received, 1,
                 MPI_UNSIGNED_LONG, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    history = (history * 31) + received;
    return history;
}
