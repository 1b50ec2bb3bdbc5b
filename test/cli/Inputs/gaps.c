// gaps marked | unmarked | crash [SECONDS]: whether the loop runs, and how long the rest takes.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "unmarked") != 0) {
#pragma resil loop
        for (int step = 0; step < 30; step++) {
            MPI_Barrier(MPI_COMM_WORLD);
            if (step == 9 && rank == 1 && strcmp(argv[1], "crash") == 0)
                abort();
        }
    }
    if (argc > 2)
        sleep((unsigned)strtoul(argv[2], NULL, 10));
    return MPI_Finalize();
}
