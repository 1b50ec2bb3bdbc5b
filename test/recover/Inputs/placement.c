// Prints each rank's host, and how many ranks MPI finds there.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, neighbours;
    char host[256];
    MPI_Comm shared;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    MPI_Comm_size(shared, &neighbours);
    gethostname(host, sizeof host);
    printf("rank %d is one of %d on %s\n", rank, neighbours, host);
    MPI_Finalize();
}
