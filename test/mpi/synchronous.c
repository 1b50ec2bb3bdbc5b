// A synchronous send stays incomplete until its own receive is posted, across checkpoints and a
// recovery, which stays local. The sends before and after it have the same envelope.
// RUN: all-levels %t %s
#include "../support/world.h"

#include <stdio.h>

enum { SENDS = 3 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int peer = 1 - own_rank(), sent[SENDS] = {1, 2, 3}, other = 9, got;
    MPI_Request sends[SENDS], plain;
    unsigned long hash = 1;
#pragma resil loop
    for (int step = 0; step < 24; step++) {
        for (int i = 0; step == 2 && i < SENDS; i++) {
            MPI_Issend(&sent[i], 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &sends[i]);
            MPI_Isend(&other, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &plain);
            MPI_Request_free(&plain);
        }
        // The first is received just before a checkpoint, and the others on either side of the
        // kill.
        int due = step == 3 ? 0 : step == 9 ? 1 : step == 18 ? 2 : -1;
        for (int i = 0; due >= 0 && i < 2; i++) {
            MPI_Recv(&got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            hash = hash * 31 + got;
        }
        // By now the peer has posted all receives up to this step, and none of the next.
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = step >= 9 ? 2 : 1, done; step > 2 && step < 18 && i < SENDS; i++) {
            MPI_Test(&sends[i], &done, MPI_STATUS_IGNORE);
            hash = hash * 31 + done;
        }
        if (step == 5 || step == 13 || step == 18)
            MPI_Wait(&sends[step / 9], MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("result %d %lx\n", own_rank(), hash);
    return MPI_Finalize();
}
