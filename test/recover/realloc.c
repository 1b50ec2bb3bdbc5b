// Blocks that grow, move and shrink, and those that the C library hands out.
// RUN: survive %t %s
#define _GNU_SOURCE
#include "../support/coupling.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double *values = NULL, sum = 0;
    char *label = strdup("start");
    int step = 0, count = 0;
#pragma resil loop
    do {
        int wanted = step % 7 == 6 ? 5 : count * 3 + 1000;
        double *moved = realloc(values, (size_t)wanted * sizeof *values);
        char *longer;
        if (!moved || asprintf(&longer, "%s-%d", label, step) < 0)
            abort();
        for (values = moved; count < wanted; count++)
            values[count] = count + sum;
        count = wanted;
        free(label);
        label = longer;
        sum = couple(values[count / 2] + values[1] + (double)strlen(label));
    } while (++step < STEPS);
    printf("result %s\n", label);
    free(label);
    free(values);
    return finish(sum);
}
