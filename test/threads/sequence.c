// Two loops in one region, a second entry of it, and a loop of the main thread after. The kills
// come in the second loop, in the first loop of a later entry, and in the last loop.
// RUN: pair gcc %s %t.gcc -fopenmp && resume -n 2 --kill 1@18 --kill 0@30 --kill 1@50 %t.gcc.plain %t.gcc
// RUN: pair clang %s %t.clang -fopenmp && resume -n 2 --kill 0@38 %t.clang.plain %t.clang
#include "../support/coupling.h"

#include <omp.h>

static double relax(double value, int rounds) {
    const int weight = rounds + own_rank();
    long sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        long own = omp_get_thread_num();
        int round = 0;
#pragma resil loop name(first)
        while (1) {
            own = (own * weight + (long)value) % 1009;
#pragma omp barrier
#pragma omp master
            value = couple(value + (double)own);
#pragma omp barrier
            if (++round == rounds)
                break;
        }
#pragma omp barrier
#pragma omp master
        value = couple(value);
#pragma omp barrier
#pragma resil loop name(second)
        do {
            // The task may still be waiting when its thread comes to the head.
#pragma omp taskwait
            sum += own;
#pragma omp task shared(own) firstprivate(round)
            own = (own * 7 + round) % 1009;
            if (--round == 1)
                goto done;
        } while (round);
        sum = -1;
    done:;
#pragma omp taskwait
    }
    return value + (double)sum;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    double value = 0;
    for (int rounds = 10; rounds <= 12; rounds += 2)
        value = relax(value, rounds);
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value);
    return finish(value);
}
