// Pointers into the middle and past the end of things, and to code, that change in the loop.
// RUN: survive %t %s
#include "../support/coupling.h"

#include <math.h>
#include <stdlib.h>

struct walker {
    double *at, *end;
    double (*rule)(double);
};

static double table[7] = {1, 2, 3, 4, 5, 6, 7};

static double square_root(double x) {
    return sqrt(fabs(x));
}

static double walk(struct walker *walker, double value) {
    *walker->at = couple(*walker->at + walker->rule(value));
    walker->rule = walker->rule == square_root ? cos : walker->rule == cos ? sin : square_root;
    if (++walker->at == walker->end)
        walker->at -= 7;
    return *walker->at;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double local[7] = {0}, value = 1, *block = calloc(7, sizeof *block);
    struct walker *walkers = malloc(3 * sizeof *walkers);
    walkers[0] = (struct walker){table, table + 7, square_root};
    walkers[1] = (struct walker){local, local + 7, cos};
    walkers[2] = (struct walker){block, block + 7, sin};
    const char *letter = argv[0];
    FILE *out = stderr;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < 3; i++)
            value += walk(&walkers[i], value);
        letter = argv[0] + step % 2;
        out = step ? stdout : stderr;
    }
    fprintf(out, "result %d\n", (int)(letter - argv[0]));
    free(walkers);
    free(block);
    return finish(value);
}
