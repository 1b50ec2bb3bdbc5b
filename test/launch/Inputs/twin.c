// Job 1 or 2 of twin-jobs. It adds up its number once the other job is running too.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, own = *argv[1] - '0', total = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *name = rank ? NULL : fopen(own == 1 ? "name1" : "name2", "w");
    if (name) {
        fputs(getenv("PMIX_NAMESPACE"), name);
        fclose(name);
    }
    while (access(own == 1 ? "name2" : "name1", F_OK) != 0)
        usleep(1000);
#pragma resil loop
    for (int step = 0; step < 100; step++) {
        int sum;
        MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        total += sum;
    }
    if (rank == 0)
        printf("result %d %d\n", own, total);
    return MPI_Finalize();
}
