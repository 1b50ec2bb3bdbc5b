// Does what its first argument says: echo, print, babble, wait, abort or fail.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *order = argv[1];

    char line[80];
    if (strcmp(order, "echo") == 0 && rank == 0 && fgets(line, sizeof line, stdin))
        printf("%d ranks, argument '%s', input %s", ranks, argv[2], line);
    if (strcmp(order, "wait") == 0) {
        printf("pid %d\n", (int)getpid());
        fflush(stdout);
    }
    for (int number = 1; strcmp(order, "print") == 0 && rank == 0 && number <= 20000; number++)
        printf("%d\n", number);
    while (strcmp(order, "babble") == 0 && puts("more") >= 0)
        usleep(1000);
#pragma resil loop
    for (int step = 0; step < 10; step++) {
        if (step == 5 && rank == 1 && strcmp(order, "abort") == 0)
            MPI_Abort(MPI_COMM_WORLD, 9);
        if (strcmp(order, "wait") == 0)
            sleep(6);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return rank == 1 && strcmp(order, "fail") == 0 ? 7 : 0;
}
