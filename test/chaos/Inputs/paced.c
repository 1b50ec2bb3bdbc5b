// A ring of ranks, each with a megabyte of state and a file that it appends to.
//
//     paced STEPS SECONDS_FOR_A_STEP
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CELLS = 1 << 18, EDGE = 1 << 10 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size, steps = atoi(argv[1]);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    unsigned *cells = calloc(CELLS, sizeof *cells), edge[EDGE], total = 1;
    char name[32];
    snprintf(name, sizeof name, "sums.%d", rank);
    FILE *sums = fopen(name, "a");
#pragma resil loop
    for (int step = 0; step < steps; step++) {
        MPI_Sendrecv(cells, EDGE, MPI_UNSIGNED, (rank + 1) % size, 0, edge, EDGE, MPI_UNSIGNED,
                     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        unsigned sum = 0;
        for (int i = 0; i < CELLS; i++) {
            cells[i] = (cells[i] * 3) + edge[i % EDGE] + total + (unsigned)(i * rank);
            sum ^= cells[i] >> (i % 7);
        }
        MPI_Allreduce(&sum, &total, 1, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
        fprintf(sums, "%d %u\n", step, sum);
        fflush(sums);
        usleep((useconds_t)(atof(argv[2]) * 1e6));
    }
    if (rank == 0)
        printf("result %u\n", total);
    fclose(sums);
    free(cells);
    MPI_Finalize();
    return 0;
}
