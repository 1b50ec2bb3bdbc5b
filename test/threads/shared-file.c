// Ranks that share a file cannot recover locally, and a team cannot be unwound from an MPI call. So
// a job with spares keeps checkpoints in files of its own accord, and is relaunched from them.
// RUN: pair gcc %s %t -fopenmp
// RUN: rm -rf %t.want %t.got && mkdir %t.want %t.got
// RUN: cd %t.want && mpirun -n 2 %t.plain | sort >%t.expected
// RUN: cd %t.got && resil run -n 2 --spares 1 --every 4 --kill 1@14 --events %t.events %t >%t.out
// RUN: sort %t.out | diff %t.expected -
// RUN: diff -r %t.want %t.got
// RUN: FileCheck %s < %t.events
// CHECK: "event":"kill"
// CHECK: "event":"fallback"{{.*}}share a file
// CHECK: "event":"resume"{{.*}}"iteration":{{8|12}}
#include "../support/coupling.h"

#include <fcntl.h>
#include <omp.h>
#include <unistd.h>

// Each rank reads the part that its neighbour has written, and appends a line in its turn.
static double exchange_through(int parts, double value, int step) {
    int rank = own_rank(), size = rank_count();
    double other = 0;
    if (pwrite(parts, &value, sizeof value, rank * (off_t)sizeof value) < 0)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Barrier(MPI_COMM_WORLD);
    if (pread(parts, &other, sizeof other, (rank + 1) % size * (off_t)sizeof other) < 0)
        MPI_Abort(MPI_COMM_WORLD, 2);
    for (int turn = 0; turn < size; turn++) {
        FILE *log = turn == rank ? fopen("log", "a") : NULL;
        if (log) {
            fprintf(log, "%d %d %a\n", step, rank, other);
            fclose(log);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return value / 2 + other / 4;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int parts = open("parts", O_RDWR | O_CREAT, 0666);
    double value = own_rank();
    long sum = 0;
#pragma omp parallel
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
#pragma omp atomic
        sum += (long)step * omp_get_thread_num();
#pragma omp barrier
#pragma omp master
        value = exchange_through(parts, couple(value + (double)sum), step);
#pragma omp barrier
    }
    close(parts);
    return finish(value);
}
