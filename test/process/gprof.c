// A program built with -pg has its profiling timer running when Resil executes it again. This one
// is slow to load, so the timer would fire before it has a handler.
// RUN: rm -rf %t && mkdir %t && cd %t && resilcc -pg %s -o program
// RUN: timeout -k 1 30 resil run -n 1 --dir saved --retries 0 ./program | grep result
// RUN: test -s gmon.out
#include "../support/coupling.h"

static int one(void) {
    return 1;
}

__attribute__((no_instrument_function)) static int (*resolve_slowly(void))(void) {
    for (volatile long spins = 0; spins < 300000000; spins++)
        continue;
    return one;
}

int resolved(void) __attribute__((ifunc("resolve_slowly")));

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value + resolved());
    return finish(value);
}
