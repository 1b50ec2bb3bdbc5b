// A job of 10,000 checkpoints does not grow, and one job survives 50 failures in a row.
// RUN: survive --opt -O2 --cc gcc -n 2 --every 1 --kill 1@50 --args 10000 %t %s
// RUN: grep '"finish"' %t/gcc-O2.events | grep -c '"checkpoints":10001}' | grep -x 2
// RUN: grep -c 'result grew by under 256 kB: 1' %t/gcc-O2.out | grep -x 2
//
// RUN: same-result --every 2 $(for i in $(seq 50); do echo --kill $((i % 3))@$((3 * i)); done) \
// RUN:   %t/gcc-O2.plain %t/gcc-O2 160
// RUN: grep -c '"failure"' %t/gcc-O2.events | grep -x 50
#include "../support/coupling.h"
#include "Inputs/memory.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int steps = atoi(argv[1]), rank = own_rank(), size = rank_count();
    long early = 0;
    double value = 0, crossing;
    MPI_Send(&value, 1, MPI_DOUBLE, (rank + 1) % size, 1, MPI_COMM_WORLD);
#pragma resil loop
    for (int step = 0; step < steps; step++) {
        MPI_Recv(&crossing, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        value = couple(value / 2 + crossing / 4);
        if (step + 1 < steps)
            MPI_Send(&value, 1, MPI_DOUBLE, (rank + 1) % size, 1, MPI_COMM_WORLD);
        if (step == 1000)
            early = anonymous_kilobytes();
    }
    if (early)
        printf("result grew by under 256 kB: %d\n", anonymous_kilobytes() - early < 256);
    return finish(value);
}
