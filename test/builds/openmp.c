// OpenMP regions run inside the loop body, with MPI called between them.
// RUN: env OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive survive --opt -O2 --flags -fopenmp %t %s
#include <mpi.h>
#include <omp.h>
#include <stdio.h>

enum { CELLS = 1000 };

static unsigned long cells[CELLS];

int main(int argc, char **argv) {
    int provided, rank, threads = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unsigned long total = (unsigned long)rank;
#pragma resil loop
    for (int step = 0; step < 20; step++) {
        unsigned long sum = 0;
#pragma omp parallel for reduction(+ : sum) reduction(max : threads)
        for (int i = 0; i < CELLS; i++) {
            cells[i] = (cells[i] * 3) + total + (unsigned long)i;
            sum += cells[i];
            threads = omp_get_num_threads();
        }
        MPI_Allreduce(&sum, &total, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    }
    printf("result %d: %lu from %d threads\n", rank, total, threads);
    MPI_Finalize();
    return 0;
}
