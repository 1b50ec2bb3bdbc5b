// If MPI does not stop, the job succeeds only if the program has run to its end.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: mpicc -shared -fPIC %S/Inputs/stuck-finalize.c -o libmpitrace.so && resilcc %s -o program
// DEFINE: %{run} = env LD_PRELOAD=%t/libmpitrace.so resil run -n 2 --repair-limit 8s
//
// Without protection MPI stops in the program's call.
// RUN: { %{run} ./program > early 2>&1 || echo $? > status & }
// With it, MPI stops after main.
// RUN: %{run} --spares 1 ./program > late && grep -c 'the end' late | grep -x 2
// RUN: wait && grep -x 1 status && grep 'MPI_Finalize has not returned' early
// RUN: not grep 'the end' early
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
#pragma resil loop
    for (int step = 0; step < 4; step++)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    puts("the end");
    return 0;
}
