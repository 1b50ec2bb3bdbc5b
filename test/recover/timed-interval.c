// An interval in seconds gives one cut, though the ranks drift apart: nothing here makes rank 0
// wait for the others.
// RUN: survive --cc gcc --opt -O2 --every 0.1s --kill 1@250 %t %s
// RUN: FileCheck %s < %t/gcc-O2.events
// CHECK-COUNT-3: "checkpoint"
// CHECK: "kill"
#include "../support/coupling.h"

#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = own_rank();
    double value = rank, passed = 0;
#pragma resil loop
    for (int step = 0; step < 300; step++) {
        usleep(1000 + 1000 * rank);
        MPI_Recv(&passed, 1, MPI_DOUBLE, rank ? rank - 1 : MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        value = value / 2 + passed + step;
        MPI_Send(&value, 1, MPI_DOUBLE, rank + 1 < rank_count() ? rank + 1 : MPI_PROC_NULL, 0,
                 MPI_COMM_WORLD);
    }
    return finish(value);
}
