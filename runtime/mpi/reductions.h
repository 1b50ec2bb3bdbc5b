// The program's reduction functions, which may compare the datatype that they get with its handles.
#ifndef RESIL_MPI_REDUCTIONS_H
#define RESIL_MPI_REDUCTIONS_H

#include <mpi.h>
#include <stdbool.h>

enum { OP_COMMUTES = 1, OP_HAS_LARGE_COUNT = 2, OP_IS_OF_FORTRAN = 4 };

// A function for MPI to call, which calls the program's with the program's handle.
MPI_User_function *reductions_relay(MPI_User_function *function, int traits);

#endif
