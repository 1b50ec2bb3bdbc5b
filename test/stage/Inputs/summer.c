// Reads its input in the loop, so a checkpoint holds the file and the position in it.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *input = fopen(argv[1], "r");
    long sum = rank;
#pragma resil loop
    for (int step = 0; step < 50; step++) {
        long number, all;
        if (fscanf(input, "%ld", &number) != 1)
            MPI_Abort(MPI_COMM_WORLD, 3);
        MPI_Allreduce(&sum, &all, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        sum = (sum + all * number) % 1000003;
        usleep(5000);
    }
    printf("result %d %ld\n", rank, sum);
    return MPI_Finalize();
}
