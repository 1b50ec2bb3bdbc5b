// A function of Fortran's MPI without a binding may be linked, and is refused when it is called.
// RUN: survive --cc gcc --opt -O1 -n 2 --flags '-Wl,--no-as-needed -lmpi_mpifh' %t %s
// RUN: not resil run -n 2 --spares 1 %t/gcc-O1 call 2>&1 | FileCheck %s --check-prefix=FORTRAN
// FORTRAN: resil: gcc-O1 calls a function of MPI from Fortran that Resil has no binding for
//
// What the imports show is told at link time, all at once.
// RUN: resilcc -DIMPORTS %s -lmpi_mpifh -o %t/imports 2>&1 | FileCheck %s --check-prefix=LINK
// LINK-DAG: resil: warning: a protected job of {{.*}}imports ends if it calls connect, which
// LINK-DAG: resil: warning: a protected job of {{.*}}imports ends if it calls shmget, which
#include "../support/coupling.h"

#include <sys/shm.h>
#include <sys/socket.h>

void mpi_grequest_start_(void *query, void *release, void *cancel, MPI_Aint *state,
                         MPI_Fint *request, MPI_Fint *error);

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value);
    if (argc > 1)
        mpi_grequest_start_(NULL, NULL, NULL, &(MPI_Aint){0}, &(MPI_Fint){0}, &(MPI_Fint){0});
#ifdef IMPORTS
    value += connect(-1, NULL, 0) + shmget(0, 0, 0);
#endif
    return finish(value);
}
