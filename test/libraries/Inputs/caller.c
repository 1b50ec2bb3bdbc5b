// Calls the library in the ways from FIRST to before END, and gives it a callback if asked to.
#include "../../support/coupling.h"
#include "stateful.h"

#include <stdlib.h>

#ifdef PADDING
__attribute__((used)) static void padding(void) {
    puts(__func__);
}
#endif

static long callback(void) {
    return 7;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int first = atoi(argv[1]), end = atoi(argv[2]);
    double value = argc > 3 ? stateful_call_back(callback) : 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        for (int way = first; way < end; way++)
            value += stateful_next(way);
        value = couple(value);
    }
    return finish(value);
}
