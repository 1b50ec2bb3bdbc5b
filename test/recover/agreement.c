// With the settings that Resil makes, Open MPI's agreement ends although its root hears from a dead
// process's children before it hears of the death. The plain build brings that order about: process
// 1 dies after it has voted, while 0 sleeps and 2 has yet to vote.
// RUN: pair gcc %s %t && mpirun -n 1 %t > %t.settings
// RUN: env $(cat %t.settings) timeout -k 1 30 mpirun --with-ft ulfm -n 5 %t.plain > %t.out || true
// RUN: grep -x agreed %t.out | count 4
#include "../support/raw_calls.h"

#include <mpi.h>

#include <mpi-ext.h>
#include <stdio.h>
#include <string.h>

#ifdef _RESIL

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    for (char **entry = __environ; *entry; entry++)
        if (strstr(*entry, "OMPI_MCA_coll_ftagree_"))
            puts(*entry);
    return MPI_Finalize();
}

#else

static void doze(int number) {
    (void)number;
    usleep(1500000);
}

static void die(int number) {
    (void)number;
    raw_die();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, flag = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < 2) {
        signal(SIGALRM, rank ? die : doze);
        ualarm(rank ? 500000 : 250000, 0);
    }
    if (rank == 2)
        usleep(1000000);
    for (int round = 0; round < 2; round++)
        MPIX_Comm_agree(MPI_COMM_WORLD, &flag);
    puts("agreed");
    fflush(stdout);
    _exit(0);
}

#endif
