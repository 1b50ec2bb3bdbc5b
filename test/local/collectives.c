// Every collective, blocking and not, with sums whose rounding depends on the order. The root dies
// in one run, and another rank in the next.
// RUN: pair gcc %s %t
// RUN: %alone 0 -n 5 --every 8 --kill 0@14 %t.plain %t
// RUN: %alone 3 -n 5 --every 8 --kill 3@13 %t.plain %t
#include "Inputs/counted.h"

enum { RANKS = 5, LONG = 30000 };

static const int ones[RANKS] = {1, 1, 1, 1, 1}, backwards[RANKS] = {4, 3, 2, 1, 0};
static const int bytes[RANKS] = {0, 8, 16, 24, 32};
static double a[RANKS], b[RANKS], many[LONG], many_sums[LONG];
static MPI_Comm line;

static double stir(double x) {
    for (int i = 0; i < RANKS; i++)
        x = x / 3 + a[i] / 7 + b[i] / 11;
    for (int i = 0; i < RANKS; i++)
        a[i] = b[i] = x / (i + 3) + own_rank();
    return x;
}

#define BOTH(name, starting_name, ...)                                                             \
    MPI_##name(__VA_ARGS__);                                                                       \
    x = stir(x);                                                                                   \
    MPI_##starting_name(__VA_ARGS__, &request);                                                    \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                                                         \
    x = stir(x)

static double reduce(double x) {
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request;
    // In place, and first, so that it is the one that the failure interrupts.
    BOTH(Allreduce, Iallreduce, MPI_IN_PLACE, b, RANKS, MPI_DOUBLE, MPI_SUM, world);
    BOTH(Reduce, Ireduce, a, b, RANKS, MPI_DOUBLE, MPI_SUM, 0, world);
    BOTH(Reduce, Ireduce, own_rank() ? a : MPI_IN_PLACE, b, 2, MPI_DOUBLE, MPI_SUM, 0, world);
    BOTH(Scan, Iscan, a, b, 2, MPI_DOUBLE, MPI_SUM, world);
    BOTH(Exscan, Iexscan, MPI_IN_PLACE, b, 2, MPI_DOUBLE, MPI_SUM, world);
    BOTH(Reduce_scatter, Ireduce_scatter, a, b, ones, MPI_DOUBLE, MPI_SUM, world);
    BOTH(Reduce_scatter_block, Ireduce_scatter_block, a, b, 1, MPI_DOUBLE, MPI_SUM, world);
    for (int i = 0; i < LONG; i++)
        many[i] = x / (i + 1);
    MPI_Allreduce(many, many_sums, LONG, MPI_DOUBLE, MPI_SUM, world);
    return x + many_sums[LONG / 3];
}

static double move(double x) {
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request;
    MPI_Datatype one = MPI_DOUBLE, types[RANKS], every_other;
    for (int i = 0; i < RANKS; i++)
        types[i] = one;
    MPI_Type_vector(3, 1, 2, one, &every_other);
    MPI_Type_commit(&every_other);
    BOTH(Bcast, Ibcast, b, 1, every_other, 0, world);
    MPI_Type_free(&every_other);
    BOTH(Gather, Igather, own_rank() ? a : MPI_IN_PLACE, 1, one, b, 1, one, 0, world);
    BOTH(Gatherv, Igatherv, a, 1, one, b, ones, backwards, one, 3, world);
    BOTH(Scatter, Iscatter, a, 1, one, own_rank() ? b : MPI_IN_PLACE, 1, one, 0, world);
    BOTH(Scatterv, Iscatterv, a, ones, backwards, one, b, 1, one, 3, world);
    BOTH(Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, b, 1, one, world);
    BOTH(Allgatherv, Iallgatherv, a, 1, one, b, ones, backwards, one, world);
    BOTH(Alltoall, Ialltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, b, 1, one, world);
    BOTH(Alltoallv, Ialltoallv, a, ones, backwards, one, b, ones, backwards, one, world);
    BOTH(Alltoallw, Ialltoallw, a, ones, bytes, types, b, ones, bytes, types, world);
    BOTH(Barrier, Ibarrier, world);
    // The ends of the line lack a neighbour, whose block stays as it was.
    const MPI_Aint wide[] = {8, 0};
    BOTH(Neighbor_allgather, Ineighbor_allgather, a, 1, one, b, 1, one, line);
    BOTH(Neighbor_allgatherv, Ineighbor_allgatherv, a, 1, one, b, ones, backwards, one, line);
    BOTH(Neighbor_alltoall, Ineighbor_alltoall, a, 1, one, b, 1, one, line);
    BOTH(Neighbor_alltoallv, Ineighbor_alltoallv, a, ones, backwards, one, b, ones, backwards, one,
         line);
    BOTH(Neighbor_alltoallw, Ineighbor_alltoallw, a, ones, wide, types, b, ones, wide, types, line);
    return x;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    double x = stir(own_rank() + 0.1);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        count_iteration(step);
        double pending = x;
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, &pending, 1, MPI_DOUBLE, MPI_SUM, line, &request);
        x = move(reduce(x));
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        x = x / 8 + pending / 64;
    }
    return finish(x);
}
