// Indexes an array from 24 through a pointer that lies inside a neighbour. The arrays are global,
// or with ON_STACK local, and with SPREAD they lie further apart. With IN_LOOP the pointer
// is made by the loop. RATE is a constant of set-up, and NUDGE changes its last bits.
#include "../../support/coupling.h"

#include <signal.h>

#ifndef RATE
#define RATE 0.3
#endif
#ifndef NUDGE
#define NUDGE 1
#endif

enum { CELLS = 64, FIRST = 24, WEIGHTS = 3000 };

#ifdef SPREAD
#define ALIGNED __attribute__((aligned(2048)))
#else
#define ALIGNED
#endif
#define ARRAYS                                                                                     \
    double below[CELLS] ALIGNED = {3}, middle[CELLS] ALIGNED = {2}, above[CELLS] ALIGNED = {1}

#ifndef ON_STACK
static ARRAYS;
#endif
static double weights[WEIGHTS];

// Out of line, so that the compiler has no opinion on the subtraction.
__attribute__((noinline)) static double *from_first(double *array) {
    return array - FIRST;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
#ifdef ON_STACK
    ARRAYS;
#endif
    double rate = RATE * NUDGE, *cells = NULL;
    for (int i = 0; i < WEIGHTS; i++)
        weights[i] = NUDGE / (i + 1.0);
#ifndef IN_LOOP
    cells = from_first(middle);
#endif
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (!cells)
            cells = from_first(middle);
        cells[FIRST + step] += couple(rate + weights[step]);
#ifdef CRASH
        if (step == 9 && own_rank() == 0)
            raise(SIGSEGV);
#endif
        below[step] += 1;
        above[step] += 2;
    }
    return finish(below[STEPS - 1] + middle[STEPS - 1] + above[STEPS - 1]);
}
