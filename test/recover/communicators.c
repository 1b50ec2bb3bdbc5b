// Every way to make a communicator, once in set-up and again and again in the loop, with the
// groups, attributes and error handlers that go with them.
// RUN: survive -n 4 --opt -O2 --kill 1@10 --kill 0@15 %t %s
// RUN: not grep WARNING %t/gcc-O2.err
#include "../support/coupling.h"

enum {
    DUP,
    SPLIT,
    SHARED,
    CREATED,
    OF_GROUP,
    GRID,
    ROW,
    GRAPH,
    ADJACENT,
    SPREAD,
    INTER,
    MERGED,
    KINDS
};

// Open MPI copies attributes in more calls than it must, so they go on a communicator of their own.
static MPI_Comm original;
static int copies, deletions, errors_handled;

static int copy_attribute(MPI_Comm comm, int key, void *context, void *value, void *copy,
                          int *kept) {
    (void)comm, (void)key, (void)context;
    *(void **)copy = value;
    *kept = ++copies > 0;
    return MPI_SUCCESS;
}

static int delete_attribute(MPI_Comm comm, int key, void *value, void *counter) {
    (void)comm, (void)key, (void)value;
    ++*(int *)counter;
    return MPI_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void count_error(MPI_Comm *comm, int *error, ...) {
    errors_handled += *comm != MPI_COMM_NULL && *error != MPI_SUCCESS;
}

static void make_all(MPI_Comm comms[KINDS], int turn) {
    MPI_Comm world = MPI_COMM_WORLD;
    int rank = own_rank(), next = (rank + 1) % 4, previous = (rank + 3) % 4;
    MPI_Comm_dup(original, &comms[DUP]);
    MPI_Comm_set_name(comms[DUP], &"a name that gets shorter"[turn]);
    MPI_Comm_split(world, rank % 2, -rank, &comms[SPLIT]);
    MPI_Comm_split_type(MPI_COMM_SELF, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comms[SHARED]);

    MPI_Group all, ends, others, reordered;
    MPI_Comm_group(world, &all);
    MPI_Group_range_incl(all, 1, (int[][3]){{3, 0, -3}}, &ends);
    MPI_Group_excl(all, 1, (int[]){turn % 4}, &others);
    MPI_Group_union(ends, others, &reordered);
    MPI_Comm_create(world, reordered, &comms[CREATED]);
    MPI_Comm_create_group(world, others, 7, &comms[OF_GROUP]);
    MPI_Group *groups[] = {&all, &ends, &others, &reordered};
    for (int i = 0; i < 4; i++)
        MPI_Group_free(groups[i]);

    MPI_Cart_create(world, 2, (int[]){2, 2}, (int[]){1, 0}, 0, &comms[GRID]);
    MPI_Cart_sub(comms[GRID], (int[]){1, 0}, &comms[ROW]);
    MPI_Graph_create(world, 4, (int[]){2, 3, 4, 6}, (int[]){1, 3, 0, 3, 0, 2}, 0, &comms[GRAPH]);
    MPI_Dist_graph_create_adjacent(world, 1, &previous, &rank, 1, &next, &next, MPI_INFO_NULL, 0,
                                   &comms[ADJACENT]);
    MPI_Dist_graph_create(world, 1, &next, (int[]){1}, &previous, &rank, MPI_INFO_NULL, 0,
                          &comms[SPREAD]);
    MPI_Intercomm_create(comms[SPLIT], 0, world, 3 - rank % 2, 5, &comms[INTER]);
    MPI_Intercomm_merge(comms[INTER], rank % 2, &comms[MERGED]);
}

static double among_neighbours(MPI_Comm comm, double value) {
    double out[4] = {value, value + 1, value + 2, value + 3}, in[12] = {0};
    int ones[] = {1, 1, 1, 1};
    MPI_Aint places[] = {24, 16, 8, 0};
    MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE};
    MPI_Request request;
    MPI_Neighbor_allgather(&value, 1, MPI_DOUBLE, in, 1, MPI_DOUBLE, comm);
    MPI_Ineighbor_alltoallv(out, ones, (int[]){0, 1, 2, 3}, MPI_DOUBLE, in + 4, ones,
                            (int[]){3, 2, 1, 0}, MPI_DOUBLE, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Neighbor_alltoallw(out, ones, places, types, in + 8, ones, places, types, comm);
    for (int i = 0; i < 12; i++)
        value += in[i] / (i + 16);
    return value;
}

static double across(MPI_Comm inter, double value) {
    int rank, is_first = own_rank() % 2 == 0;
    MPI_Comm_rank(inter, &rank);
    double gathered[2] = {0}, sent = value;
    int root = !is_first ? 1 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Gather(&value, 1, MPI_DOUBLE, gathered, 1, MPI_DOUBLE, root, inter);
    MPI_Bcast(&sent, 1, MPI_DOUBLE, root, inter);
    MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, rank, 0, rank, 0, inter, MPI_STATUS_IGNORE);
    return value + sent / 2 + gathered[0] / 4 + gathered[1] / 8;
}

static double describe(const MPI_Comm comms[KINDS]) {
    int answers[12] = {0};
    MPI_Cart_shift(comms[GRID], 1, 1, &answers[0], &answers[1]);
    MPI_Cart_rank(comms[GRID], (int[]){-1, 1}, &answers[2]);
    MPI_Graph_neighbors(comms[GRAPH], own_rank(), 2, &answers[3]);
    MPI_Dist_graph_neighbors(comms[SPREAD], 1, &answers[5], &answers[6], 1, &answers[7],
                             &answers[8]);
    MPI_Comm_remote_size(comms[INTER], &answers[9]);
    MPI_Comm_compare(comms[DUP], MPI_COMM_WORLD, &answers[10]);
    MPI_Comm_compare(comms[MERGED], MPI_COMM_WORLD, &answers[11]);
    double digest = 0;
    for (int i = 0; i < 12; i++)
        digest = digest * 0.7 + answers[i];
    return digest;
}

static double use_all(const MPI_Comm comms[KINDS], double value) {
    for (int kind = 0; kind < KINDS; kind++) {
        if (comms[kind] == MPI_COMM_NULL)
            continue;
        int rank, topology;
        double largest;
        MPI_Comm_rank(comms[kind], &rank);
        MPI_Allreduce(&value, &largest, 1, MPI_DOUBLE, MPI_MAX, comms[kind]);
        value = (value + largest) / 4 + rank;
        MPI_Topo_test(comms[kind], &topology);
        if (topology != MPI_UNDEFINED)
            value = among_neighbours(comms[kind], value);
    }
    return across(comms[INTER], value) + describe(comms);
}

static void free_all(MPI_Comm comms[KINDS]) {
    for (int kind = 0; kind < KINDS; kind++)
        if (comms[kind] != MPI_COMM_NULL)
            MPI_Comm_free(&comms[kind]);
}

int main(int argc, char **argv) {
    int provided, key, found, length;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    double value = own_rank(), *attached;
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, &deletions);
    MPI_Comm_dup(MPI_COMM_WORLD, &original);
    MPI_Comm_set_attr(original, key, &value);

    MPI_Comm lasting[KINDS], passing[KINDS];
    make_all(lasting, 2);
    make_all(passing, 0);
    value = use_all(lasting, value);
    char name[MPI_MAX_OBJECT_NAME];
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = use_all(passing, use_all(lasting, value));
        MPI_Comm_get_attr(passing[DUP], key, (void *)&attached, &found);
        MPI_Comm_get_name(passing[DUP], name, &length);
        *attached += found + length;
        MPI_Send(&value, 1, MPI_DOUBLE, 99, 0, passing[DUP]);
        if (step % 3 == 0) {
            free_all(passing);
            make_all(passing, step);
        }
    }
    printf("result %d copies, %d deletions, %d errors\n", copies, deletions, errors_handled);
    return finish(value);
}
