// Rank 0 prints in the way that the argument names, and then a result.
#include "../../support/raw_calls.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void print(const char *way, int step) {
    if (strcmp(way, "fewer") == 0) {
        // Only the first pass through these steps reports progress.
        if (step > 4 && step < 8 && !raw_exists("passed"))
            printf("progress %d\n", step);
        if (step == 7)
            raw_is_first_to_mark("passed");
        printf("step %d\ntick\n", step);
    } else if (strcmp(way, "flood") == 0) {
        for (int line = 0; line < (step == 5 ? 20000 : 1); line++)
            printf("step %d line %d\n", step, line);
    } else {
        printf("%d,", step);
    }
    fflush(stdout);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma resil loop every(4)
    for (int step = 0; step < 12; step++) {
        if (rank == 0)
            print(argv[1], step);
        MPI_Barrier(MPI_COMM_WORLD);
        // A rank notices that its launcher has gone only in an MPI call.
        for (int found; step == 9 && raw_exists("hold"); usleep(10000))
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        printf("result");
    MPI_Finalize();
    return 0;
}
