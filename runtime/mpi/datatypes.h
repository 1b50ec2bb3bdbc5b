// The program's datatypes and reduction operations. As with communicators, a handle points to a
// recipe in the saved heap; the real object is made from it when it is first needed.
#ifndef RESIL_MPI_DATATYPES_H
#define RESIL_MPI_DATATYPES_H

#include "mpi/call.h"

#include <mpi.h>

MPI_Datatype datatypes_realize(MPI_Datatype handle);
MPI_Op datatypes_realize_op(MPI_Op handle);

static inline MPI_Datatype real_type(MPI_Datatype handle) {
    return handle_is_own(handle) ? datatypes_realize(handle) : handle;
}

static inline MPI_Op real_op(MPI_Op handle) {
    return handle_is_own(handle) ? datatypes_realize_op(handle) : handle;
}

// The reverse of real_type.
MPI_Datatype datatypes_handle_of(MPI_Datatype real);

// Returns the real types in memory that the caller frees.
MPI_Datatype *real_types(const MPI_Datatype *handles, size_t count);

// Replaces the real type that a constructor has just made by a handle, or raises its error.
int datatype_adopt(int error, MPI_Datatype *handle, const char *call);

// A type lives as long as its handle, or a request or a file, holds it. Null is ignored.
MPI_Datatype datatype_hold(MPI_Datatype handle);
void datatype_release(MPI_Datatype handle);

// An operation that outlives the program's handle. Unless it is predefined, the caller frees it.
MPI_Op datatypes_copy_op(MPI_Op handle);

// Appends the elements, packed, and returns their size.
int datatype_pack(struct buffer *packed, struct output elements, const char *call);

// Before a restore, which may put other recipes at the same addresses.
void datatypes_forget_real(void);

#endif
