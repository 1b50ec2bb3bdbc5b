// The program that the tests of the wrapper and the build systems build. It is valid C++ too.
#include "ring.h"

#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unsigned long value = (unsigned long)rank;
#pragma resil loop
    for (int step = 0; step < 20; step++)
        value = ring_pass(value) + (unsigned long)step;
    printf("result %d %lu\n", rank, value);
    MPI_Finalize();
    return 0;
}
