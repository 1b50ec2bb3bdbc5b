// break, continue, goto and return keep their meaning, also for a replacement that passes through
// the finished loops without running them.
// RUN: survive --every 3 --kill 1@5 --kill 0@17 --kill 2@29 %t %s
#include "../support/coupling.h"

static double value;

static double until_large(double scale) {
#pragma resil loop
    for (int i = 0;; i++) {
        value = couple(value);
        if (i == 8)
            return value * scale;
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int step = 0;
#pragma resil loop
    for (;; step++) {
        if (step % 3 == 1)
            continue;
        switch (step) {
        case 2:
            break;
        default:
            value = couple(value);
        }
        if (step == 9)
            break;
    }
    double returned = until_large(3);
#pragma resil loop
    while (couple(value) > 0) {
        value += ++step;
        if (step == 16)
            goto done;
    }
    value = -1;
done:
#pragma resil loop
    do {
        if (++step % 2)
            continue;
        value = couple(value + returned);
    } while (step < 26);
    return finish(value + step);
}
