// Persistent collectives, generalized requests and MPI_Isendrecv, pending at checkpoints. They keep
// a recovery local.
// RUN: all-levels %t %s
#include "../support/world.h"

#include <stdio.h>

static unsigned long hash = 1;

static void mix(unsigned long value) {
    hash = hash * 1000003 + value;
}

static int query(void *step, MPI_Status *status) {
    status->MPI_SOURCE = MPI_UNDEFINED;
    status->MPI_TAG = *(int *)step;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *step) {
    mix(*(int *)step);
    return MPI_SUCCESS;
}

static int cancel(void *step, int is_complete) {
    (void)step;
    mix(is_complete);
    return MPI_SUCCESS;
}

// One request in three iterations.
static void advance_generalized(int step) {
    static MPI_Request request;
    static int started_at;
    int done, count;
    MPI_Status status;
    if (step % 3 == 0) {
        started_at = step;
        MPI_Grequest_start(query, release, cancel, &started_at, &request);
    } else if (step % 3 == 1) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        mix(done);
        MPI_Cancel(&request);
        MPI_Grequest_complete(request);
    } else {
        MPI_Wait(&request, &status);
        MPI_Get_count(&status, MPI_INT, &count);
        mix(100UL * status.MPI_TAG + count);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = own_rank(), peer = 1 - rank;
    unsigned long own = 0, sum, pair[2], swapped[2], in;
    MPI_Datatype one;
    MPI_Type_contiguous(1, MPI_UNSIGNED_LONG, &one);
    MPI_Type_commit(&one);
    const int counts[] = {1, 1}, offsets[] = {0, sizeof own};
    const MPI_Datatype types[] = {one, one};
    MPI_Request all[4], exchange;
    MPI_Allreduce_init(MPI_IN_PLACE, &sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD,
                       MPI_INFO_NULL, &all[0]);
    MPI_Alltoallw_init(pair, counts, offsets, types, swapped, counts, offsets, types,
                       MPI_COMM_WORLD, MPI_INFO_NULL, &all[1]);
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &all[2]);
    MPI_Bcast_init(&in, 1, one, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &all[3]);
    MPI_Fint waiting = MPI_Request_c2f(MPI_REQUEST_NULL);
    unsigned long passed = 0;
#pragma resil loop
    for (int step = 0; step < 21; step++) {
        exchange = MPI_Request_f2c(waiting);
        MPI_Wait(&exchange, MPI_STATUS_IGNORE);
        MPI_Waitall(4, all, MPI_STATUSES_IGNORE);
        if (step)
            mix(sum + 3 * swapped[0] + 5 * swapped[1] + 7 * in + passed);
        advance_generalized(step);
        passed = own = sum = pair[0] = in = hash + rank;
        pair[1] = hash * 3;
        for (int i = 0; i < 4; i++)
            MPI_Start(&all[rank ? 3 - i : i]);
        MPI_Isendrecv(&own, 1, one, peer, 0, &passed, 1, one, peer, 0, MPI_COMM_WORLD, &exchange);
        waiting = MPI_Request_c2f(exchange);
    }
    MPI_Wait(&exchange, MPI_STATUS_IGNORE);
    MPI_Waitall(4, all, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&all[i]);
    printf("rank %d %lx\n", rank, hash);
    return MPI_Finalize();
}
