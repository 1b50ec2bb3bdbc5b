#include <mpi.h>

static int waits;

int MPI_Init(int *argc, char ***argv) {
    waits = 1000;
    return PMPI_Init(argc, argv);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    waits++;
    return PMPI_Wait(request, status);
}

int profiler_waits(void) {
    return waits;
}
