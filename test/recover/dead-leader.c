// The leader of one group dies inside MPI_Intercomm_create, between two of Open MPI's exchanges. It
// makes the first of them by hand.
// RUN: mpicc %s -o %t.plain && resilcc %s -o %t && mpirun -n 4 %t.plain | sort > %t.wanted
// RUN: resil run -n 4 --spares 1 --every 4 --recovery global --events %t.events %t die \
// RUN:   | sort | diff %t.wanted -
// RUN: FileCheck %s < %t.events
// CHECK: "event":"recovery"{{.*}}"iteration":8,"role":"replacement"
#include "../support/coupling.h"
#include "../support/launcher.h"

#include <signal.h>

enum { TAG = 7, GROUP_SIZE = 2 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm half, both;
    int side = own_rank() / GROUP_SIZE, other_leader = GROUP_SIZE * !side;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (argc > 1 && step == 10 && own_process() == GROUP_SIZE) {
            MPI_Sendrecv_replace(&(int){GROUP_SIZE}, 1, MPI_INT, other_leader, TAG, other_leader,
                                 TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Recv(&(int){0}, 1, MPI_INT, other_leader, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            raise(SIGKILL);
        }
        MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, other_leader, TAG, &both);
        MPI_Comm_free(&both);
        value = couple(value);
    }
    return finish(value);
}
