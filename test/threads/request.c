// A checkpoint that one thread asks for comes at the next head, though the others are there first.
// RUN: resilcc -O2 -fopenmp %s -o %t && mpicc -O2 -fopenmp %s -o %t.plain
// RUN: resume -n 2 --every 1000 --kill 1@15 %t.plain %t
// RUN: FileCheck %s < %t.events
// CHECK: "event":"checkpoint"{{.*}}"iteration":0,
// CHECK: "event":"checkpoint"{{.*}}"iteration":7,
// CHECK: "event":"checkpoint"{{.*}}"iteration":13,
#include "../support/coupling.h"

#include <omp.h>
#include <unistd.h>

#ifdef _RESIL
#include <resil.h>
#else
#define resil_checkpoint() (void)0
#endif

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    double value = 0;
#pragma omp parallel
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
#pragma omp barrier
#pragma omp master
        value = couple(value);
        if (step % 6 == 0 && step && omp_get_thread_num() == 1) {
            usleep(50000);
            resil_checkpoint();
        }
    }
    return finish(value);
}
