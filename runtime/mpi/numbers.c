// Handles as integers, which libraries with a Fortran interface use in C too.
#include "mpi/call.h"

#include <limits.h>
#include <stdlib.h>

enum { LOWEST_NUMBER = 1 << 20 };

// The number is the handle's distance from the start of its zone, which needs no table. Those of
// the runtime's zone count up, and those of the zone of traffic count down.
static char *first_object(unsigned zone) {
    return zone_page_address(zone_at(zone), 0);
}

static MPI_Fint fortran_handle(const void *object) {
    unsigned zone = zone_index(object);
    ptrdiff_t number = LOWEST_NUMBER + ((const char *)object - first_object(zone)) / HEAP_ALIGNMENT;
    if (number > INT_MAX)
        report_fatal(
            "this rank holds too many MPI objects or unreceived messages to number them for "
            "Fortran; free or receive them sooner");
    return (MPI_Fint)(zone == HEAP_RUNTIME_ZONE ? number : -number);
}

static void *object_numbered(MPI_Fint number) {
    return first_object(number > 0 ? HEAP_RUNTIME_ZONE : HEAP_TRAFFIC_ZONE) +
           (size_t)(labs(number) - LOWEST_NUMBER) * HEAP_ALIGNMENT;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
// MPI converts its predefined handles itself.
#define FORTRAN_CALLS(kind, Handle)                                                                \
    MPI_Fint MPI_##kind##_c2f(Handle object) {                                                     \
        return heap_contains(object) ? fortran_handle(object) : PMPI_##kind##_c2f(object);         \
    }                                                                                              \
    Handle MPI_##kind##_f2c(MPI_Fint number) {                                                     \
        return labs(number) < LOWEST_NUMBER ? PMPI_##kind##_f2c(number) : object_numbered(number); \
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
FORTRAN_CALLS(Message, MPI_Message)
FORTRAN_CALLS(Request, MPI_Request)
FORTRAN_CALLS(Type, MPI_Datatype)
FORTRAN_CALLS(Win, MPI_Win)
#if HAS_MPI_4_CALLS
FORTRAN_CALLS(Session, MPI_Session)
#endif
#endif
