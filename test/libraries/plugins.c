// Libraries that set-up and the loop load, by a run path and by a file's name. One is closed and
// opened anew, and one is loaded after the checkpoint that the job goes back to.
// RUN: rm -rf %t && mkdir %t && mpicc -O1 -fPIC -shared %S/Inputs/stateful.c -lm -o %t/first.so
// RUN: cp %t/first.so %t/second.so && cp %t/first.so %t/passing.so
// RUN: g++ -O1 -fopenmp -fPIC -shared %S/Inputs/lasting.cpp -o %t/third.so
// RUN: export OMP_WAIT_POLICY=passive
// RUN: all-levels --flags '-Wl,-rpath,%t -DFOLDER="%t"' %t/work %s
//
// The survivors of a failure after the loop go back to the start of main, and on to the last
// checkpoint.
// RUN: cd %t/work && resil run -n 2 --spares 1 --every 4 --kill-at 1@finish --events late ./local? > out
// RUN: diff <(sort --stable --key 2,2 out) <(sort --stable --key 2,2 plain.out)
// RUN: grep '"iteration":12,"role":"replacement"' late
//
// The same with a library that the wrapper has built.
// RUN: resilcxx -fopenmp -fPIC -shared %S/Inputs/lasting.cpp -o %t/third.so
// RUN: resil run -n 2 --spares 1 --every 4 --recovery global --kill 1@11 --events wrapped ./local? > out
// RUN: diff <(sort --stable --key 2,2 out) <(sort --stable --key 2,2 plain.out)
// RUN: grep '"iteration":8,"role":"survivor"' wrapped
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
