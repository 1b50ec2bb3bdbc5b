// Prints what Resil knows of the launch before MPI_Init, and checks it against MPI.
#include <mpi.h>
#include <resil.h>
#include <stdio.h>

int main(int argc, char **argv) {
    struct resil_launch early;
    resil_get_launch(&early);
    fprintf(stderr, "%s: rank %d of %d, local %d, spare %d, job '%s' in '%s', coordinator '%s'\n",
            early.launcher, early.rank, early.size, early.local_rank, early.is_spare, early.job_id,
            early.scheduler_job_id, early.coordinator);
    if (argc > 1)
        return 0;
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    struct resil_launch late;
    resil_get_launch(&late);
    printf("set-up of rank %d has local rank %d\n", late.rank, late.local_rank);
    // A replacement whose answer differed would depart from its log here.
    MPI_Sendrecv_replace(&(int){0}, 1, MPI_INT, rank, late.local_rank, rank, late.local_rank,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma resil loop every(2)
    for (int step = 0; step < 8; step++)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return late.rank != rank || late.size != size || early.size != size ||
           (!early.is_spare && early.rank != rank);
}
