// Puts, gets and sums between fences, in set-up and across the head of the loop.
// RUN: survive --opt -O2 --kill 1@10 --kill 0@15 %t %s
#include "../support/coupling.h"

enum { PUT, SUMMED = 4, READ = 6, CELLS };

static void start_accesses(MPI_Win window, MPI_Datatype every_other, double out[2], double *got) {
    int next = (own_rank() + 1) % rank_count();
    MPI_Put(out, 2, MPI_DOUBLE, next, PUT, 1, every_other, window);
    MPI_Accumulate(out, 2, MPI_DOUBLE, 0, SUMMED, 2, MPI_DOUBLE, MPI_SUM, window);
    MPI_Get(got, 1, MPI_DOUBLE, next, READ, 1, MPI_DOUBLE, window);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Datatype every_other;
    MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &every_other);
    MPI_Type_commit(&every_other);
    // Whole numbers, since MPI leaves the order of a sum open.
    double *cells, out[2] = {own_rank(), 7}, got = 0, value = 0;
    MPI_Win window;
    MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD,
                     (void *)&cells, &window);
    for (int i = 0; i < CELLS; i++)
        cells[i] = i + own_rank();
    MPI_Win_fence(0, window);
    start_accesses(window, every_other, out, &got);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        MPI_Win_fence(0, window);
        value = couple(value / 2 + got + cells[PUT] - cells[PUT + 2] + cells[SUMMED + step % 2]);
        cells[READ] = value;
        out[step % 2] = (int)value % 100;
        MPI_Win_fence(0, window);
        start_accesses(window, every_other, out, &got);
    }
    MPI_Win_fence(0, window);
    value += got + cells[SUMMED];
    MPI_Win_free(&window);
    return finish(value);
}
