// A rank dies in the middle of a region, after its loop has ended and before the next checkpoint.
// RUN: rm -rf %t && mkdir %t && cd %t && mpicc %s -o plain && mpirun -n 3 ./plain | sort > expected
// RUN: for cc in gcc clang; do RESIL_CC=$cc resilcc -O2 %s -o program && \
// RUN:   resil run -n 3 --spares 1 --every 100 --events events ./program die | sort | \
// RUN:   diff expected - && FileCheck %s < events || exit 1; done
// CHECK: "failure"{{.*}}"lost":1
// CHECK: "recovery"{{.*}}"iteration":10,
#include "../support/coupling.h"
#include "../support/launcher.h"

#include <signal.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 1;
    for (int phase = 0; phase < 4; phase++) {
#pragma resil region
        {
            value = couple(value + phase);
#pragma resil loop
            for (int step = 0; step < 5; step++)
                value = couple(value);
            if (argc > 1 && phase == 2 && own_process() == 1)
                raise(SIGKILL);
            value = couple(value);
        }
    }
    return finish(value);
}
