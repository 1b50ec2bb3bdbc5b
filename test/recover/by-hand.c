// resil.h with the plain compiler and no instrumenter. The interval never comes; the program asks.
// RUN: rm -rf %t && mkdir %t && cd %t && mpicc -DPLAIN %s -o plain
// RUN: for cc in gcc clang; do OMPI_CC=$cc mpicc -O2 -I%build/include %s -o program \
// RUN:   -L%build/lib -Wl,-rpath,%build/lib -lresil && \
// RUN:   same-result --every 1000 --kill 0@10 plain program && \
// RUN:   sort program.out | FileCheck %s || exit 1; done
// CHECK: replaced at step 7
// CHECK-COUNT-2: survived at step 7
#include "../support/coupling.h"

#include <stdlib.h>

#ifdef PLAIN
#define resil_checkpoint() (void)0
#else
#include <resil.h>
#endif

struct state {
    int step;
    double *values;
};

static int advance(void *context) {
    struct state *state = context;
    state->values[state->step + 1] = couple(state->values[state->step]);
    if (state->step == 6)
        resil_checkpoint();
    return ++state->step < STEPS;
}

#ifndef PLAIN
static void tell(void *context) {
    printf("%s at step %d\n", resil_role() == RESIL_SURVIVOR ? "survived" : "replaced",
           ((struct state *)context)->step);
}
#endif

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    struct state state = {0, calloc(STEPS + 1, sizeof(double))};
#ifdef PLAIN
    while (advance(&state))
        continue;
#else
    resil_protect(&state.step, sizeof state.step);
    resil_protect(state.values, (STEPS + 1) * sizeof(double));
    resil_on_survivor(tell, &state);
    resil_on_replacement(tell, &state);
    resil_iterate(advance, &state);
#endif
    double value = state.values[3] + state.values[STEPS];
    free(state.values);
    return finish(value);
}
