// The program's error handlers. They never see a failure, only the program's own errors.
#ifndef RESIL_MPI_ERRORS_H
#define RESIL_MPI_ERRORS_H

#include <mpi.h>

// Calls `handler` for the communicator, window or file whose handle is at `handle`. Returns
// `error`, if it returns.
int errors_raise(MPI_Errhandler handler, void *handle, int error, const char *call);

// MPICH's codes hold more than their class.
int errors_class_of(int error);

// A handler lives as long as some handle or object holds it.
MPI_Errhandler errors_hold(MPI_Errhandler handler);
void errors_release(MPI_Errhandler handler);
void errors_assign(MPI_Errhandler *place, MPI_Errhandler handler);

#endif
