// Its results are in its files alone, and it finalizes MPI inside its loop.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 20 };

static void append(const char *name, int step, double value) {
    FILE *file = fopen(name, "a");
    if (!file || fprintf(file, "step %d: %g\n", step, value) < 0 || fclose(file) != 0)
        abort();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *marker = rank == 0 ? fopen("only once", "wx") : NULL;
    if (rank == 0 && (!marker || fclose(marker) != 0 || remove("old") != 0))
        abort();
    double previous[1] = {0};
#ifdef WRONG_SKIP
#pragma resil loop skip(previous)
#else
#pragma resil loop
#endif
    for (int step = 0;; step++) {
        MPI_Barrier(MPI_COMM_WORLD);
        append("shared", step, rank);
        if (rank == 0)
            append("draft", step, previous[0]);
        previous[0] = step;
        if (step < STEPS)
            continue;
        if (rank == 0 && rename("draft", "series") != 0)
            abort();
        MPI_Finalize();
        break;
    }
}
