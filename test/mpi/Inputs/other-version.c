// Preloaded, it makes the library claim another version.
#include <mpi.h>
#include <stdio.h>

int PMPI_Get_library_version(char *text, int *length) {
    *length = snprintf(text, MPI_MAX_LIBRARY_VERSION_STRING, "Open MPI v5.0.1, package: other");
    return MPI_SUCCESS;
}
