// Spares are used only with the fixes for Open MPI, and those only with a tested version.
// RUN: rm -rf %t && mkdir %t && cd %t && resilcc %s -o program
// RUN: resil run -n 2 --spares 1 --every 4 --no-mpi-fixes --kill 1@10 --events events ./program \
// RUN:   > out 2> errors
// RUN: grep 'no-mpi-fixes turns off.*is relaunched' errors && grep '"event":"kill"' events
// RUN: grep '"event":"resume".*"iteration":[1-9]' events && grep -c 'sum 380' out | grep -x 2
//
// RUN: mpicc -shared -fPIC %S/Inputs/other-version.c -o libmpitrace.so
// DEFINE: %{run} = env LD_PRELOAD=%t/libmpitrace.so resil run -n 2 --spares 1
// RUN: not %{run} ./program 2> errors && grep 'not tested with Open MPI 5.0.1 (' errors
// RUN: %{run} --untested-mpi ./program | grep -c 'sum 380' | grep -x 2
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int total = 0;
#pragma resil loop
    for (int step = 0; step < 20; step++) {
        int sum;
        MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        total += sum;
    }
    printf("sum %d\n", total);
    return MPI_Finalize();
}
