// A program that handles its own errors gets those of plain MPI, in set-up and in the loop, and
// checkpoints go on.
// RUN: all-levels --may-fall-back %t %s
#include "../support/world.h"

#include <stdio.h>

static unsigned long hash = 1;
static int handled, is_busy = 1;

static void mix(unsigned long value) {
    hash = hash * 1000003 + value;
}

static void must_fail(int error) {
    int class;
    MPI_Error_class(error, &class);
    if (class == MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 3);
    mix(1);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void count_error(MPI_Comm *comm, int *error, ...) {
    (void)comm, (void)error;
    handled++;
}

static int release(MPI_Comm comm, int key, void *value, void *context) {
    (void)comm, (void)key, (void)value, (void)context;
    return is_busy ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static void misuse_objects(void) {
    int number;
    MPI_Datatype type;
    MPI_Group all, some;
    MPI_Comm made;
    must_fail(MPI_Type_size(MPI_DATATYPE_NULL, &number));
    must_fail(MPI_Type_contiguous(-1, MPI_INT, &type));
    must_fail(MPI_Comm_rank(MPI_COMM_NULL, &number));
    must_fail(MPI_Group_size(MPI_GROUP_NULL, &number));
    must_fail(MPI_Info_set(MPI_INFO_NULL, "key", "value"));
    must_fail(MPI_Cartdim_get(MPI_COMM_WORLD, &number));
    must_fail(MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){9}, (int[]){0}, 0, &made));
    must_fail(MPI_Win_fence(0, MPI_WIN_NULL));
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    must_fail(MPI_Group_incl(all, 1, (int[]){9}, &some));
    MPI_Group_free(&all);
}

// Only one rank makes these, so the ranks' counts of messages and collectives would differ.
static void miscommunicate(void) {
    int number = 0;
    MPI_Request request;
    must_fail(MPI_Send(&number, 1, MPI_INT, 9, 0, MPI_COMM_WORLD));
    must_fail(MPI_Recv(&number, -1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    must_fail(MPI_Irecv(&number, 1, MPI_INT, 9, 0, MPI_COMM_WORLD, &request));
    must_fail(MPI_Probe(9, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    must_fail(MPI_Bcast(&number, 1, MPI_INT, 9, MPI_COMM_WORLD));
    must_fail(MPI_Ibcast(&number, 1, MPI_INT, 9, MPI_COMM_WORLD, &request));
    must_fail(MPI_Sendrecv(&number, 1, MPI_INT, 9, 0, &number, 1, MPI_INT, 0, 5, MPI_COMM_SELF,
                           MPI_STATUS_IGNORE));
}

static void fail_to_delete(int key) {
    void *value;
    int found;
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &is_busy);
    must_fail(MPI_Comm_delete_attr(MPI_COMM_WORLD, key));
    must_fail(MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL));
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, (void *)&value, &found);
    mix(found && value == &is_busy);
    is_busy = 0;
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    is_busy = 1;
}

static void keep_status_errors(int peer) {
    MPI_Status statuses[4];
    MPI_Request sends[3], request;
    MPI_Message message;
    int got;
    for (int i = 0; i < 4; i++)
        statuses[i].MPI_ERROR = 42;
    for (int tag = 0; tag < 3; tag++)
        MPI_Isend(&is_busy, 1, MPI_INT, peer, tag, MPI_COMM_WORLD, &sends[tag]);
    MPI_Recv(&got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &statuses[0]);
    MPI_Irecv(&got, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &statuses[1]);
    MPI_Mprobe(peer, 2, MPI_COMM_WORLD, &message, &statuses[2]);
    MPI_Mrecv(&got, 1, MPI_INT, &message, &statuses[3]);
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 4; i++)
        mix(100UL * statuses[i].MPI_ERROR + statuses[i].MPI_TAG);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &key, NULL);
    misuse_objects();
    if (own_rank() == 1)
        miscommunicate();
#pragma resil loop
    for (int step = 0; step < 20; step++) {
        misuse_objects();
        if (own_rank() == step % 3)
            miscommunicate();
        fail_to_delete(key);
        keep_status_errors(1 - own_rank());
        MPI_Allreduce(MPI_IN_PLACE, &hash, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    }
    printf("rank %d %lx, %d errors\n", own_rank(), hash, handled);
    return MPI_Finalize();
}
