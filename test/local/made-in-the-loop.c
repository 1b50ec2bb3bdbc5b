// Communicators from set-up, and others that are made and freed since the checkpoint. At iteration
// 15 the survivors are making one when the failure comes.
// RUN: pair gcc %s %t
// RUN: %alone 2 -n 4 --every 8 --kill 2@14 %t.plain %t
// RUN: %alone 0 -n 4 --every 8 --kill 0@15 %t.plain %t
#include "Inputs/counted.h"

static double mix(double x, MPI_Comm comm) {
    int rank, size;
    double other, sum;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Sendrecv(&x, 1, MPI_DOUBLE, (rank + 1) % size, 0, &other, 1, MPI_DOUBLE,
                 (rank + size - 1) % size, 0, comm, MPI_STATUS_IGNORE);
    MPI_Allreduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
    return x / 3 + other / 5 + sum / 17 + rank;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm grid, row, half, bridge, changing, copy, some;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 2}, (int[]){1, 1}, 0, &grid);
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, -own_rank(), &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 3 - own_rank() % 2, 7, &bridge);
    MPI_Comm_dup(half, &changing);
    double x = own_rank();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        count_iteration(step);
        if (step % 3 == 0) {
            MPI_Comm_free(&changing);
            MPI_Comm_split(MPI_COMM_WORLD, (own_rank() + step) % 4 / 2, 0, &changing);
        }
        x = mix(mix(mix(mix(x, grid), row), half), changing);
        MPI_Sendrecv_replace(&x, 1, MPI_DOUBLE, own_rank() / 2, 0, own_rank() / 2, 0, bridge,
                             MPI_STATUS_IGNORE);
        MPI_Comm_dup(grid, &copy);
        MPI_Comm_split(copy, own_rank() == step % 4 ? MPI_UNDEFINED : 0, 0, &some);
        x = mix(x, copy);
        MPI_Comm_free(&copy);
        if (some != MPI_COMM_NULL) {
            x = mix(x, some);
            MPI_Comm_free(&some);
        }
    }
    return finish(x);
}
