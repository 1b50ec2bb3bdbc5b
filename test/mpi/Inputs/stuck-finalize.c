// Preloaded, it keeps MPI from stopping.
#include <mpi.h>
#include <unistd.h>

int PMPI_Finalize(void) {
    for (;;)
        pause();
}
