// Mixes its input into a sum, and prints it at each step.
//
//     steps STEPS [GATE]
//
// While the file GATE is missing, it dawdles from step 10 on, so that a test has time to act.
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifndef SERIAL
#include <mpi.h>
#endif

int main(int argc, char **argv) {
    int rank = 0, steps = atoi(argv[1]);
    const char *gate = argc > 2 ? argv[2] : NULL;
#ifndef SERIAL
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    bool speaks = rank == 0 || !getenv("ONLY_RANK_0_SPEAKS");
    unsigned sum = 0;
    for (int letter; rank == 0 && (letter = getchar()) != EOF;)
        sum = sum * 31 + (unsigned)letter;
    if (speaks)
        printf("rank %d begins with %u\n", rank, sum);
#pragma resil loop
    for (int step = 0; step < steps; step++) {
        if (gate && step >= 10 && access(gate, F_OK) != 0)
            usleep(100 * 1000);
        if (rank == 0 && getenv("CRASH_AT") && step == atoi(getenv("CRASH_AT")))
            raise(SIGKILL);
        unsigned mine = sum * 7 + (unsigned)(rank + step);
#ifdef SERIAL
        sum = mine;
#else
        MPI_Allreduce(&mine, &sum, 1, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
#endif
        if (speaks)
            printf("rank %d step %d sum %u\n", rank, step, sum);
        fflush(stdout);
    }
    if (speaks)
        printf("rank %d result %u\n", rank, sum);
#ifndef SERIAL
    MPI_Finalize();
#endif
    return 0;
}
