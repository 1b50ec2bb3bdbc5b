// Each thread's floating-point environment comes back, in a loop around parallel regions and in one
// inside a region.
// RUN: %levels %t/around %s "-D_GNU_SOURCE -fopenmp -frounding-math"
// RUN: survive --cc gcc --opt -O2 -n 2 --flags "-D_GNU_SOURCE -fopenmp -frounding-math -DINSIDE" \
// RUN:   %t/inside %s
#include "Inputs/trace.h"

#include <fenv.h>
#include <float.h>
#include <omp.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { THREADS = 3 };

static void compute(int step) {
    static struct {
        double third, tiny;
        int flags, traps;
    } seen[THREADS];
    int thread = omp_get_thread_num();
    volatile double one = 1, least = DBL_MIN;
    seen[thread].flags = fetestexcept(FE_OVERFLOW);
    seen[thread].traps = fegetexcept();
    seen[thread].third = one / 3 - -one / 7;
    seen[thread].tiny = least / 4;
    if (step == KEPT) {
        fesetround(thread == 1 ? FE_DOWNWARD : FE_UPWARD);
        feraiseexcept(thread ? 0 : FE_OVERFLOW);
#ifdef __x86_64__
        _MM_SET_FLUSH_ZERO_MODE(thread == 2 ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#endif
    } else if (step == UNDONE) {
        fesetround(thread == 1 ? FE_UPWARD : FE_TOWARDZERO);
        feenableexcept(FE_DIVBYZERO);
    }
#pragma omp barrier
#pragma omp master
    for (int i = 0; i < THREADS; i++)
        see(step, " %a %a %d %d", seen[i].third, seen[i].tiny, seen[i].flags, seen[i].traps);
#pragma omp barrier
}

int main(void) {
    start();
#ifdef INSIDE
#pragma omp parallel
    {
#pragma resil loop
        for (int step = 0; step < STEPS; step++)
            compute(step);
    }
#else
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel
        compute(step);
        MPI_Barrier(MPI_COMM_WORLD);
    }
#endif
    finish();
}
