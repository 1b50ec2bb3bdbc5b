// No directive: a slow set-up loop, a loop of another length on each rank, and the time loop.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void pause_for(int microseconds);

#ifdef LIBRARY
void pause_for(int microseconds) {
    usleep((useconds_t)microseconds);
}
#else
static double advance(double value) {
    for (int stage = 0; stage < 3; stage++) {
        pause_for(2000);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    return value;
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double *field = calloc(1000000, sizeof *field);
    for (int level = 0; level < 4; level++)
        pause_for(50000);
    for (int level = 0; level < 4; level++)
        pause_for(1);
    for (int i = 0; i < 2; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    long steps = strtol(argv[1], NULL, 10);
    for (int step = 0; step < steps; step++) // the time loop
        field[0] = advance(field[0] + rank + step);
    for (int cell = 0; cell < 4 + rank; cell++)
        pause_for(20000);
    printf("result %g\n", field[0]);
    free(field);
    return MPI_Finalize();
}
#endif
