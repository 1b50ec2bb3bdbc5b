// Poisson's equation on a square by Jacobi's method, with OpenMP on a device. Each rank has a band
// of rows, which stays on the device for the whole loop.
//
//   jacobi [COLUMNS [SWEEPS]]
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// The first and the last row belong to the neighbours.
static void exchange(double *field, int rows, int columns, int above, int below) {
    double *first = field + columns, *last = field + (size_t)rows * columns,
           *after = last + columns;
#pragma omp target update from(first[0 : columns], last[0 : columns])
    MPI_Sendrecv(first, columns, MPI_DOUBLE, above, 0, after, columns, MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(last, columns, MPI_DOUBLE, below, 0, field, columns, MPI_DOUBLE, above, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp target update to(field[0 : columns], after[0 : columns])
}

// Returns the largest change.
static double sweep(double *next, const double *now, int rows, int columns) {
    double source = 1.0 / columns / columns, largest = 0;
#pragma omp target teams distribute parallel for reduction(max : largest)
    for (int row = 1; row <= rows; row++)
        for (int cell = row * columns + 1; cell < (row + 1) * columns - 1; cell++) {
            next[cell] = (now[cell - 1] + now[cell + 1] + now[cell - columns] +
                          now[cell + columns] + source) /
                         4;
            largest = next[cell] - now[cell] > largest ? next[cell] - now[cell] : largest;
        }
    return largest;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int columns = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1024;
    int sweeps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1000;
    int rows = columns * (rank + 1) / ranks - columns * rank / ranks, cells = (rows + 2) * columns;
    int above = rank ? rank - 1 : MPI_PROC_NULL,
        below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    double *now = calloc(cells, sizeof *now), *next = calloc(cells, sizeof *next), change = 0;

#pragma omp target data map(now[0 : cells], next[0 : cells])
    {
#pragma resil loop
        for (int step = 0; step < sweeps; step++) {
            exchange(now, rows, columns, above, below);
            change = sweep(next, now, rows, columns);
            MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
            double *old = now;
            now = next;
            next = old;
        }
    }

    double sum = 0;
    for (int cell = columns; cell < cells - columns; cell++)
        sum += now[cell];
    printf("result of rank %d: the sum is %.17g, and the last change %.17g\n", rank, sum, change);
    free(next);
    free(now);
    MPI_Finalize();
}
