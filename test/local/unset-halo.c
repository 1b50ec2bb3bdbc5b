// Each iteration sends a new array whose ends it has never set. The replay sends the same bytes,
// although the heap is empty at the checkpoint.
// RUN: pair gcc %s %t
// RUN: same-result --recovery local --every 8 --kill 1@14 %t.plain %t
#include "../support/coupling.h"

#include <stdlib.h>

enum { CELLS = 10000 };

static double exchange(double value) {
    int rank = own_rank(), size = rank_count();
    double *out = malloc(CELLS * sizeof *out), *in = malloc(CELLS * sizeof *in);
    for (int i = 1; i < CELLS - 1; i++)
        out[i] = value;
    MPI_Sendrecv(out, CELLS, MPI_DOUBLE, (rank + 1) % size, 1, in, CELLS, MPI_DOUBLE,
                 (rank + size - 1) % size, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    value += in[1] / 4;
    // What the next iteration finds in the halo.
    for (int i = 0; i < CELLS; i++)
        ((volatile double *)out)[i] = ((volatile double *)in)[i] = value;
    free(in);
    free(out);
    return value;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(exchange(value));
    return finish(value);
}
