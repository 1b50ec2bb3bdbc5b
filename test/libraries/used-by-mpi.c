// MPI calls a library of the program's that none of its parts names as needed, as when both bring a
// libxml2. What MPI_Init has left there is each process's own, and a restore must not replace it.
// RUN: rm -rf %t && mkdir %t && gcc -O1 -fPIC -shared %S/Inputs/called-by-mpi.c -o %t/libcalled.so
// RUN: all-levels --flags '-L%t -Wl,-rpath,%t -lcalled' %t/run %s
#include "../support/coupling.h"

int was_called_in_this_process(void);

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value);
    if (!was_called_in_this_process())
        MPI_Abort(MPI_COMM_WORLD, 3);
    return finish(value);
}
