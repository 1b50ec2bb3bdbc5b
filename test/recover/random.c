// The C library's generators go on from where the checkpoint had them.
// RUN: survive %t %s
#include "../support/coupling.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    srand(own_rank() + 7);
    srand48(own_rank() + 11);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value + rand() % 100 + drand48() + (double)(random() % 10));
    return finish(value + rand() + (double)lrand48());
}
