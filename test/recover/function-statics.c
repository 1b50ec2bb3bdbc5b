// Statics inside functions, one of them first used after a checkpoint.
// RUN: survive %t %s
#include "../support/coupling.h"

#include <stdlib.h>

static double smoothed(double value) {
    static double history[3];
    static double *oldest = history;
    *oldest = value;
    oldest = oldest == &history[2] ? history : oldest + 1;
    return (history[0] + history[1] + history[2]) / 3;
}

static double late(double value) {
    static double *sum;
    if (!sum)
        sum = calloc(1, sizeof *sum);
    return *sum += value;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    static double value = 1;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        static int passes;
        value = couple(smoothed(value)) + ++passes;
        if (step >= 9)
            value += late(value) / 16;
    }
    return finish(value);
}
