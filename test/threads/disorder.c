// Threads that do not run the loop together end the job with a message. Nothing hangs.
// RUN: resilcc -O2 -fopenmp %s -o %t.gcc && env RESIL_CC=clang resilcc -O2 -fopenmp %s -o %t.clang
// DEFINE: %{refused} = not timeout 60 resil run -n 1 --every 1000
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=result
// RUN: for program in %t.gcc %t.clang; do for mode in absent absent-main early early-barrier; do \
// RUN:   %{refused} $program $mode %{check} || exit 1; done; done
// CHECK: resil: {{.*}}disorder.c:{{[0-9]+}}: not every thread of the team came to the head of this loop
// RUN: %{refused} %t.gcc nested %{check} --check-prefix=NESTED
// NESTED: resil: {{.*}}: this loop runs in a parallel region that is nested
// RUN: %{refused} %t.gcc orphaned %{check} --check-prefix=ORPHANED
// ORPHANED: resil: {{.*}}: this loop runs in an OpenMP region of another function
#include "../support/coupling.h"

#include <omp.h>
#include <string.h>

static const char *mode;

static int is(const char *name) {
    return strcmp(mode, name) == 0;
}

static void run(void) {
#pragma omp parallel
    {
        int thread = omp_get_thread_num();
        if (!(is("absent") && thread == 1) && !(is("absent-main") && thread == 0)) {
#pragma resil loop
            for (int step = 0; step < STEPS; step++) {
                if (strstr(mode, "early") && thread == 2 && step == 5)
                    break;
                if (is("early") && step == 9)
                    break;
                if (is("early-barrier")) {
#pragma omp barrier
                }
            }
        }
        if (is("absent-main")) {
#pragma omp barrier
        }
    }
}

static void run_orphaned(void) {
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        continue;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    mode = argv[1];
    if (is("nested") || is("orphaned")) {
#pragma omp parallel
        is("nested") ? run() : run_orphaned();
    } else {
        run();
    }
    return finish(0);
}
