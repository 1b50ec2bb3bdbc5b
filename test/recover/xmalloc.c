// An allocation wrapper in another unit; that unit's globals and statics are state too.
// RUN: survive %t %s %S/Inputs/xmalloc.c
#include "../support/coupling.h"

void *xmalloc(size_t size);
double allocated_so_far(void);

struct cell {
    double (*rule)(double);
    const char *name;
    double *total;
    struct cell *next;
};

static double total;

static double halve(double x) {
    return x / 2;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    struct cell *cells = NULL;
    const size_t bytes = sizeof *cells;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        // Nothing at the allocation tells the second block's type.
        void *untyped = xmalloc(bytes);
        struct cell *pair[2] = {xmalloc(sizeof(struct cell)), untyped};
        for (int i = 0; i < 2; i++) {
            *pair[i] = (struct cell){halve, step % 2 ? "odd" : "even", &total, cells};
            cells = pair[i];
        }
        for (const struct cell *cell = cells; cell; cell = cell->next)
            *cell->total = cell->rule(*cell->total) + cell->name[0];
        total = couple(total);
    }
    return finish(total + allocated_so_far());
}
