// A small, moving part of a large array changes, some of it back to what it was, while the heap
// grows and what comes before the array in an image changes its size. Little is sent, and the
// copies that are built from it are right.
// RUN: survive --cc gcc --opt -O2 --every 1 --kill 1@7 --kill 0@14 --kill 2@19 %t %s
// RUN: grep '"checkpoint"' %t/gcc-O2.events | sed -n '4,7p' | grep -E '"sent":[0-9]{6},' | count 4
// RUN: same-result --recovery local --every 2 --kill 1@9 --kill 0@19 %t/gcc-O2.plain %t/gcc-O2
#include "../support/coupling.h"

#include <stdlib.h>

enum { CELLS = 1 << 19 };

struct link {
    struct link *next;
    const double *weight;
    char filling[5000];
};

static const double weights[] = {0.25, 0.5};

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double *cells = malloc(CELLS * sizeof *cells), x = own_rank();
    for (int i = 0; i < CELLS; i++)
        cells[i] = i + 1;
    struct link *links = NULL;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        x = couple(x);
        cells[(long)step * 77773 % CELLS] += x;
        cells[CELLS / 2] = step % 2;
        cells[CELLS - 1] = step / 2 % 2;
        struct link *link = calloc(1, sizeof *link);
        link->next = links;
        link->weight = &weights[step % 2];
        links = link;
        for (int i = 0; i < CELLS; i++)
            x += cells[i] * *links->weight / CELLS / CELLS;
    }
    for (; links; links = links->next)
        x += *links->weight;
    return finish(x);
}
