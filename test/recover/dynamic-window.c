// Ranks keep each other's addresses in a dynamic window as numbers. Open MPI has no such window
// over shared memory alone, so the plain build passes the same values as messages.
// RUN: survive --opt -O2 --cc gcc %t %s
#include "../support/coupling.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int next = (own_rank() + 1) % rank_count(), previous = (next + rank_count() - 2) % rank_count();
    double *mailbox = calloc(1, sizeof *mailbox), value = 0;
#ifdef _RESIL
    MPI_Win window;
    MPI_Aint address;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, mailbox, sizeof *mailbox);
    MPI_Get_address(mailbox, &address);
    MPI_Sendrecv_replace(&address, 1, MPI_AINT, previous, 0, next, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
#endif
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = couple(value + *mailbox / 4);
#ifdef _RESIL
        MPI_Put(&value, 1, MPI_DOUBLE, next, address, 1, MPI_DOUBLE, window);
        MPI_Win_fence(0, window);
#else
        MPI_Sendrecv(&value, 1, MPI_DOUBLE, next, 1, mailbox, 1, MPI_DOUBLE, previous, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
    }
    return finish(value + *mailbox);
}
