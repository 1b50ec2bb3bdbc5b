// Buffers that swap roles, in the heap, on the stack and among the globals. An odd interval makes
// the checkpoint see them the other way round from set-up.
// RUN: survive --every 3 %t %s
#include "../support/coupling.h"

#include <stdlib.h>

static double first_global[8], second_global[8];

static void relax(double **from, double **to) {
    for (int i = 0; i < 8; i++)
        (*to)[i] = 0.5 * (*from)[(i + 1) % 8] + 0.25 * (*to)[i] + i;
    (*to)[0] = couple((*to)[3]);
    double *old = *from;
    *from = *to;
    *to = old;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double first[8] = {1}, second[8] = {2};
    double *heap = calloc(8, sizeof *heap), *heap_next = calloc(8, sizeof *heap_next);
    double *stack = first, *stack_next = second;
    double *global = first_global, *global_next = second_global;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        relax(&heap, &heap_next);
        relax(&stack, &stack_next);
        relax(&global, &global_next);
    }
    double sum = heap[0] + heap_next[1] + first[0] + second[1] + first_global[0] + global[1];
    free(heap);
    free(heap_next);
    return finish(sum);
}
