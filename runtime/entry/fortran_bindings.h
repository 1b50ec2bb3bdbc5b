// What the generated and the hand-written bindings for Fortran share. One function serves mpif.h
// and both modules, since the handles and the status of mpi_f08 have the same bytes as the
// integers.
#ifndef RESIL_ENTRY_FORTRAN_BINDINGS_H
#define RESIL_ENTRY_FORTRAN_BINDINGS_H

#include "base/context.h"

#include <mpi.h>

// Declares the other names of a binding, and begins its definition.
#define BINDING_OF(Result, name)                                                                   \
    ALSO_NAMED(p##name##_, name##_);                                                               \
    ALSO_NAMED(name##_f08_, name##_);                                                              \
    ALSO_NAMED(p##name##_f08_, name##_);                                                           \
    RESIL_EXPORT Result name##_
#define BINDING(name) BINDING_OF(void, name)

// In mpi_f08 it is optional.
static inline void set_ierror(MPI_Fint *ierror, int error) {
    if (ierror)
        *ierror = error;
}

#endif
