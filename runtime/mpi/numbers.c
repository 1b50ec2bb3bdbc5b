// Handles as integers, which libraries with a Fortran interface use in C too.
#include "mpi/handles.h"

enum { LOWEST_NUMBER = 1 << 20 };

// The number is the handle's distance from the start of the runtime's zone, which needs no table.
static char *first_object(void) {
    return zone_page_address(zone_at(HEAP_RUNTIME_ZONE), 0);
}

static MPI_Fint fortran_handle(const void *object) {
    return LOWEST_NUMBER + (MPI_Fint)(((const char *)object - first_object()) / HEAP_ALIGNMENT);
}

static void *object_numbered(MPI_Fint number) {
    return first_object() + (size_t)(number - LOWEST_NUMBER) * HEAP_ALIGNMENT;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
// MPI converts its predefined handles itself.
#define FORTRAN_CALLS(kind, Handle)                                                                \
    MPI_Fint MPI_##kind##_c2f(Handle object) {                                                     \
        return heap_contains(object) ? fortran_handle(object) : PMPI_##kind##_c2f(object);         \
    }                                                                                              \
    Handle MPI_##kind##_f2c(MPI_Fint number) {                                                     \
        return number < LOWEST_NUMBER ? PMPI_##kind##_f2c(number) : object_numbered(number);       \
    }
// NOLINTEND(bugprone-macro-parentheses)

FORTRAN_CALLS(File, MPI_File)

// Otherwise each of these is its own number.
#if HANDLES_ARE_POINTERS
FORTRAN_CALLS(Comm, MPI_Comm)
FORTRAN_CALLS(Errhandler, MPI_Errhandler)
FORTRAN_CALLS(Group, MPI_Group)
FORTRAN_CALLS(Info, MPI_Info)
FORTRAN_CALLS(Op, MPI_Op)
FORTRAN_CALLS(Type, MPI_Datatype)
#endif
