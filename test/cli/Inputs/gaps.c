// gaps [marked | unmarked | brief | crash]: which loop runs, and what follows it.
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
    if (strcmp(argv[1], "brief") == 0)
        sleep(3);
    return MPI_Finalize();
}
