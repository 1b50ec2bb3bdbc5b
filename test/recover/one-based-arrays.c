// Pointers that lie before their array, and swap.
// RUN: survive --every 3 %t %s
#include "../support/coupling.h"

#include <stdlib.h>

static double global[2][6];

// Out of line, so that the compiler has no opinion on the subtraction.
__attribute__((noinline)) static double *from_index(double *array, int first) {
    return array - first;
}

static void advance(double *a[2], int first) {
    for (int i = first; i < first + 6; i++)
        a[1][i] += couple(a[0][i]) / 8;
    double *old = a[0];
    a[0] = a[1];
    a[1] = old;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double local[2][6] = {{1}, {2}};
    double *heap[2], *stack[2], *fixed[2];
    for (int i = 0; i < 2; i++) {
        heap[i] = from_index(calloc(6, sizeof(double)), 1000);
        stack[i] = from_index(local[i], 1);
        fixed[i] = from_index(global[i], 1);
    }
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        advance(heap, 1000);
        advance(stack, 1);
        advance(fixed, 1);
    }
    free(from_index(heap[0], -1000));
    return finish(heap[1][1003] + stack[0][1] + local[1][5] + fixed[0][6] + global[1][0]);
}
