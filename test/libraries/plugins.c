// Libraries that set-up and the loop load, by a run path and by a file's name. One is closed and
// opened anew, and one is loaded after the checkpoint that the job goes back to.
// RUN: rm -rf %t && mkdir %t && mpicc -O1 -fPIC -shared %S/Inputs/stateful.c -lm -o %t/first.so
// RUN: for name in second third passing; do cp %t/first.so %t/$name.so; done
// RUN: all-levels --flags '-Wl,-rpath,%t -DFOLDER="%t"' %t/work %s
#include "../libc/Inputs/ranks.h"

#include <dlfcn.h>
#include <stdint.h>

#ifndef FOLDER
#define FOLDER "."
#endif

enum { WAYS_WITHOUT_THREADS = 11, VARIABLE = 0 };

// No type shows the handle.
static uintptr_t load(const char *name) {
    void *handle = dlopen(name, RTLD_NOW);
    MUST(handle);
    return (uintptr_t)handle;
}

static long next(uintptr_t handle, int way) {
    return handle ? ((long (*)(int))dlsym((void *)handle, "stateful_next"))(way) : 0;
}

int main(void) {
    start();
    uintptr_t first = load("first.so"), second = 0, third = 0, passing = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (step == 1 || step == 10)
            passing = load("passing.so");
        if (step == 2)
            second = load(FOLDER "/second.so");
        if (step == 9)
            third = load("third.so");
        for (int way = 0; way < WAYS_WITHOUT_THREADS; way++)
            SHOW(next(first, way) + 3 * next(second, way) + 5 * next(third, way));
        SHOW(next(passing, VARIABLE));
        if (step == 9 || step == 13) {
            MUST(dlclose((void *)passing) == 0);
            passing = 0;
        }
        meet();
    }
    return MPI_Finalize();
}
