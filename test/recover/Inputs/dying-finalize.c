// Preloaded, it kills process 1 as it stops MPI, and leaves the file `died`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>

int PMPI_Finalize(void) {
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1 && creat("died", 0600) >= 0)
        raise(SIGKILL);
    return ((int (*)(void))dlsym(RTLD_NEXT, "PMPI_Finalize"))();
}
