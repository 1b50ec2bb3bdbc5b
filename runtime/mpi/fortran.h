// What the bindings for Fortran need of the wrappers' own objects.
#ifndef RESIL_MPI_FORTRAN_H
#define RESIL_MPI_FORTRAN_H

#include <mpi.h>

// The lengths that functions.txt names.
int fortran_peers(MPI_Comm comm);
int fortran_sources(MPI_Comm comm);
int fortran_destinations(MPI_Comm comm);

// The list is in the saved heap. It is freed with the request, or at once if that is null.
MPI_Datatype *fortran_list_types(const MPI_Fint *numbers, int count);
void fortran_release_types(MPI_Datatype *types, MPI_Request request);

// Makes the operation or the handler give its function Fortran's handles.
void fortran_adopt_op(MPI_Op op);
enum fortran_handle { HANDLE_OF_C, FORTRAN_COMM, FORTRAN_FILE, FORTRAN_WINDOW };
void fortran_adopt_errhandler(MPI_Errhandler handler, enum fortran_handle kind);

#endif
