// State that cannot be saved is refused by name, before the second iteration.
// DEFINE: %{refused} = -o %t && not resil run -n 2 --every 1000 %t 2>&1 | \
// DEFINE:   grep -v 'nothing protects' | FileCheck %s --implicit-check-not=resil: --implicit-check-not=iteration
//
// RUN: for cc in gcc clang; do export RESIL_CC=$cc; \
// RUN:   resilcc -DTARGET -fopenmp %s %{refused} --check-prefix=TARGET || exit 1; done
// TARGET: resil: {{.*}}out-of-sight.c:{{[0-9]+}}: {{.*}}target data{{.*}}
//
// RUN: export RESIL_CC=gcc
// RUN: resilcc -DOPENACC -fopenacc %s %{refused} --check-prefix=OPENACC
// OPENACC: resil: {{.*}}out-of-sight.c:{{[0-9]+}}: {{.*}}acc data{{.*}}
// RUN: resilcc -DDEVICE -fopenmp %s %{refused} --check-prefix=DEVICE
// DEVICE: resil: {{.*}}out-of-sight.c:{{[0-9]+}}: `omp_target_alloc` is {{.*}}
// RUN: resilcc -DALLOCA %s %{refused} --check-prefix=ALLOCA
// ALLOCA: resil: `cell` points to an object on the stack that has no name
//
// Without fixed addresses, the user may vouch for a variable that each iteration sets anew.
// RUN: RESIL_TRUST=counter random-addresses survive --opt -O2 --flags -DTHREAD_LOCAL %t.trusted %s
#include "../support/coupling.h"

#include <alloca.h>
#include <omp.h>

#ifdef THREAD_LOCAL
_Thread_local
#endif
    int counter;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#if defined(DEVICE)
    double *cell = omp_target_alloc(sizeof *cell, omp_get_initial_device());
#elif defined(ALLOCA)
    double *cell = alloca(sizeof *cell);
#else
    double *cell = &value;
#endif
    *cell = 0;
#if defined(TARGET)
#pragma omp target data map(value)
#elif defined(OPENACC)
#pragma acc data copy(value)
#endif
    {
#pragma resil loop
        for (int step = 0; step < STEPS; step++) {
            counter = step;
            *cell = couple(*cell + counter);
            if (step > 0)
                fputs("another iteration\n", stderr);
        }
    }
    return finish(*cell);
}
