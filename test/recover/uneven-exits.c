// Ranks leave a loop at different iterations, time and again. None waits for another that will not
// come, and the loop that follows has its checkpoints.
// RUN: survive --opt -O2 --kill 1@110 %t %s
// RUN: not grep 'not every rank' %t/gcc-O2.err
// RUN: FileCheck %s < %t/gcc-O2.events
// CHECK: "warning"{{.*}}some ranks have left the loop
// CHECK: "recovery"{{.*}}"iteration":108,
//
// RUN: same-result --every 0.002s --kill 1@110 %t/gcc-O2.plain %t/gcc-O2
// RUN: not grep 'not every rank' %t/gcc-O2.err
#include "../support/coupling.h"

#include <unistd.h>

static double relax(double value, int steps) {
#pragma resil loop
    for (int step = 0; step < steps; step++)
        value = value / 2 + step + usleep(200);
    return value;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 1;
    for (int round = 0; round < 4; round++) {
        value = relax(value, 1 + 12 * ((own_rank() + round) % 3));
        value = couple(value);
    }
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value) + usleep(200);
    return finish(value);
}
