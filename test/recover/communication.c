// Each kind of call, in set-up, where it is replayed, and in the loop, where it is interrupted.
// RUN: survive -n 4 --cc gcc --opt -O2 --kill 0@6 --kill 3@14 %t %s
#include "../support/coupling.h"

enum { RANKS = 4 };

struct tools {
    MPI_Comm pair, ring, copy;
    MPI_Datatype every_other;
    MPI_Op larger;
};

static void take_larger(void *in, void *out, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        if (((long *)in)[i] > ((long *)out)[i])
            ((long *)out)[i] = ((long *)in)[i];
}

static long mix(long hash, const long *values, int count) {
    for (int i = 0; i < count; i++)
        hash = (hash * 31 + values[i]) % 1000003;
    return hash;
}

static long point_to_point(const struct tools *tools, long x) {
    int from, to, index, done = 0, indices[2];
    long out[4] = {x, x + 1, x + 2, x + 3}, in[8] = {0};
    MPI_Request requests[2];
    MPI_Status status;
    MPI_Cart_shift(tools->ring, 0, 1, &from, &to);
    MPI_Irecv(in, 1, tools->every_other, MPI_ANY_SOURCE, 1, tools->ring, &requests[0]);
    MPI_Issend(out, 2, MPI_LONG, to, 1, tools->ring, &requests[1]);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    while (!done)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    MPI_Isend(out, 3, MPI_LONG, to, 2, tools->ring, &requests[0]);
    MPI_Probe(from, MPI_ANY_TAG, tools->ring, &status);
    MPI_Get_count(&status, MPI_LONG, &index);
    MPI_Recv(in + 3, index, MPI_LONG, from, status.MPI_TAG, tools->ring, MPI_STATUS_IGNORE);
    MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Bsend(out + 3, 1, MPI_LONG, to, 3, tools->ring);
    MPI_Recv(in + 6, 2, MPI_LONG, from, 3, tools->ring, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 4, MPI_LONG, from, 4, to, 4, tools->ring, MPI_STATUS_IGNORE);
    return mix(x, in, 8);
}

static long collectives(const struct tools *tools, long x) {
    const int ones[RANKS] = {1, 1, 1, 1}, backwards[RANKS] = {3, 2, 1, 0}, bytes[] = {0, 8, 16, 24};
    const MPI_Datatype longs[RANKS] = {MPI_LONG, MPI_LONG, MPI_LONG, MPI_LONG};
    long a[RANKS] = {x, x + 1, x + 2, x + 3}, b[RANKS] = {0}, r[8] = {0};
    MPI_Request request;
    MPI_Alltoall(a, 1, MPI_LONG, b, 1, MPI_LONG, MPI_COMM_WORLD);
    MPI_Alltoallv(b, ones, backwards, MPI_LONG, a, ones, backwards, MPI_LONG, tools->copy);
    MPI_Alltoallw(a, ones, bytes, longs, b, ones, bytes, longs, tools->copy);
    MPI_Reduce_scatter(b, &r[0], ones, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Gatherv(&r[0], 1, MPI_LONG, a, ones, backwards, MPI_LONG, 0, MPI_COMM_WORLD);
    MPI_Scatter(a, 1, MPI_LONG, &r[1], 1, MPI_LONG, 0, MPI_COMM_WORLD);
    MPI_Scan(&r[1], &r[2], 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Iallreduce(&r[2], &r[3], 1, MPI_LONG, tools->larger, tools->pair, &request);
    MPI_Allgather(&r[2], 1, MPI_LONG, b, 1, MPI_LONG, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Reduce(&r[3], &r[4], 1, MPI_LONG, MPI_SUM, 3, MPI_COMM_WORLD);
    MPI_Bcast(&r[4], 1, MPI_LONG, 3, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, r, 2, MPI_LONG, MPI_SUM, tools->pair);
    MPI_Barrier(MPI_COMM_SELF);
    return mix(mix(x, r, 8), b, RANKS);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    static char room[1000];
    struct tools tools;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, -own_rank(), &tools.pair);
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){RANKS}, (int[]){1}, 0, &tools.ring);
    MPI_Comm_dup(MPI_COMM_WORLD, &tools.copy);
    MPI_Type_vector(2, 1, 2, MPI_LONG, &tools.every_other);
    MPI_Type_commit(&tools.every_other);
    MPI_Op_create(take_larger, 1, &tools.larger);
    // Its size shows in the result, and no restore can change it.
    char witness[1 + collectives(&tools, point_to_point(&tools, own_rank())) % 1000];
    long x = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        x = collectives(&tools, point_to_point(&tools, x + own_rank()));
        if (step % 5 == 0) {
            MPI_Comm_free(&tools.pair);
            MPI_Comm_split(MPI_COMM_WORLD, (own_rank() + step) % RANKS / 2, 0, &tools.pair);
        }
    }
    return finish((double)x + sizeof witness);
}
