// With the node as the unit, its ranks go back together, and their large messages to each other do
// not fill the log. Small ones between the survivors are on their way when the failure comes.
// REQUIRES: hosts
// RUN: pair gcc %s %t
// DEFINE: %{run} = -n 4 --host host0:2,host1:2,host2:2 --every 10 --kill 2@19 %t.plain %t
// RUN: env RESIL_FAILURE_UNIT=node RESIL_MESSAGE_LIMIT=200K hosts 3 %alone "2 3" %{run}
// RUN: env RESIL_MESSAGE_LIMIT=200K hosts 3 same-result --recovery local --expect global %{run}
// RUN: hosts 3 %alone 2 %{run}
//
// On one node nobody would be left.
// RUN: env RESIL_FAILURE_UNIT=node same-result --recovery local --expect global -n 4 %t.plain %t
// RUN: grep '"event":"fallback".*every rank has to go back' %t.events
#include "Inputs/counted.h"

#include <stdlib.h>

enum { LARGE = 40000 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int mate = own_rank() ^ 1;
    double x = own_rank(), *large = calloc(LARGE, sizeof *large), small;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        count_iteration(step);
        MPI_Send(&x, 1, MPI_DOUBLE, mate, 1, MPI_COMM_WORLD);
        x = couple(x);
        large[step] = x;
        MPI_Sendrecv_replace(large, LARGE, MPI_DOUBLE, mate, 2, mate, 2, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        MPI_Recv(&small, 1, MPI_DOUBLE, mate, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        x += (large[step] + small) / 16;
    }
    return finish(x);
}
