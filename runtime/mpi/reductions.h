// The program's reduction functions, which may compare the datatype that they get with its handles.
#ifndef RESIL_MPI_REDUCTIONS_H
#define RESIL_MPI_REDUCTIONS_H

#include <mpi.h>
#include <stdbool.h>

// A function for MPI to call, which calls the program's with the program's handle.
MPI_User_function *reductions_relay(MPI_User_function *function, bool has_large_count);

#endif
