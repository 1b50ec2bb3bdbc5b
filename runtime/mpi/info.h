// The program's info objects: lists of keys and values in the saved heap.
#ifndef RESIL_MPI_INFO_H
#define RESIL_MPI_INFO_H

#include <mpi.h>

// A real info with the same contents, which lasts until the next call.
MPI_Info real_info(MPI_Info handle);

#endif
