// Receives that are posted, messages that are in flight and a reduction that is under way at the
// head of the loop; persistent requests and datatypes that hold addresses.
// RUN: survive --opt -O2 --kill 1@10 --kill 0@15 %t %s
// RUN: not grep -e 'no checkpoint' -e 'no clear type' %t/gcc-O2.err
#include "../support/coupling.h"

#include <stdlib.h>

enum { LARGE = 50000 };
enum { EAGER, BULK, MATCHED, PERSISTENT, RELATIVE, WILD, NEVER };

static double in_global;

// Three doubles from the stack, the globals and the heap, measured from `base`.
static MPI_Datatype scattered(const void *base, double *on_stack, double *in_heap) {
    MPI_Aint origin, places[3];
    MPI_Get_address(base, &origin);
    MPI_Get_address(on_stack, &places[0]);
    MPI_Get_address(&in_global, &places[1]);
    MPI_Get_address(in_heap, &places[2]);
    for (int i = 0; i < 3; i++)
        places[i] -= origin;
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(3, 1, places, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

// Takes what the last iteration has sent, through each kind of probe.
static double take_arrivals(int previous, double *bulk) {
    double eager[4] = {0}, matched;
    int count, found = 0;
    MPI_Status status;
    MPI_Message message;
    while (!found)
        MPI_Iprobe(MPI_ANY_SOURCE, EAGER, MPI_COMM_WORLD, &found, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    MPI_Recv(eager, 4, MPI_DOUBLE, status.MPI_SOURCE, EAGER, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(previous, MATCHED, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&matched, 1, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    MPI_Recv(bulk, LARGE, MPI_DOUBLE, previous, BULK, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (eager[count - 1] + matched + bulk[LARGE - 1]) / 8 + count;
}

static void send_ahead(int next, int step, double value, double *bulk, MPI_Request *sending) {
    MPI_Send((double[]){value, value + 1, value + 2}, step % 3 + 1, MPI_DOUBLE, next, EAGER,
             MPI_COMM_WORLD);
    MPI_Send(&value, 1, MPI_DOUBLE, next, MATCHED, MPI_COMM_WORLD);
    bulk[LARGE - 1] = value;
    MPI_Isend(bulk, LARGE, MPI_DOUBLE, next, BULK, MPI_COMM_WORLD, sending);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD, wild;
    MPI_Comm_dup(world, &wild);
    int next = (own_rank() + 1) % rank_count();
    int previous = (own_rank() + rank_count() - 1) % rank_count();
    double value = own_rank(), posted, unheard, on_stack = 1, three[3], share = 0, largest;
    double *in_heap, *bulk_in = calloc(LARGE, sizeof(double)),
                     *bulk_out = calloc(LARGE, sizeof(double));
    MPI_Alloc_mem(sizeof *in_heap, MPI_INFO_NULL, (void *)&in_heap);
    *in_heap = 2;

    MPI_Datatype absolute = scattered(MPI_BOTTOM, &on_stack, in_heap);
    MPI_Datatype relative = scattered(&on_stack, &on_stack, in_heap);
    MPI_Request persistent[2], receiving, sending, reducing, never;
    MPI_Recv_init(MPI_BOTTOM, 1, absolute, previous, PERSISTENT, world, &persistent[0]);
    MPI_Send_init(three, 3, MPI_DOUBLE, next, PERSISTENT, world, &persistent[1]);
    MPI_Type_free(&absolute);

    MPI_Start(&persistent[0]);
    MPI_Irecv(&posted, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, wild, &receiving);
    MPI_Irecv(&unheard, 1, MPI_DOUBLE, previous, NEVER, world, &never);
    MPI_Iallreduce(&share, &largest, 1, MPI_DOUBLE, MPI_MAX, world, &reducing);
    send_ahead(next, 0, value, bulk_out, &sending);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = value / 4 + take_arrivals(previous, bulk_in);
        MPI_Status status;
        MPI_Send(&value, 1, MPI_DOUBLE, next, WILD + step, wild);
        MPI_Wait(&receiving, &status);
        MPI_Waitall(2, (MPI_Request[]){sending, reducing}, MPI_STATUSES_IGNORE);
        value += posted / 8 + status.MPI_TAG + status.MPI_SOURCE + largest / 8;

        for (int i = 0; i < 3; i++)
            three[i] = value + i;
        MPI_Start(&persistent[1]);
        for (int i = 0, index; i < 2; i++)
            MPI_Waitany(2, persistent, &index, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&on_stack, 1, relative, next, RELATIVE, three, 3, MPI_DOUBLE, previous,
                     RELATIVE, world, MPI_STATUS_IGNORE);
        value += (on_stack + in_global / 2 + *in_heap / 4 + three[0] - three[1] + three[2]) / 16;

        share = value;
        MPI_Start(&persistent[0]);
        MPI_Irecv(&posted, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, wild, &receiving);
        MPI_Iallreduce(&share, &largest, 1, MPI_DOUBLE, MPI_MAX, world, &reducing);
        send_ahead(next, step, value, bulk_out, &sending);
    }
    value += take_arrivals(previous, bulk_in);
    MPI_Waitall(2, (MPI_Request[]){sending, reducing}, MPI_STATUSES_IGNORE);
    MPI_Request unused[] = {receiving, persistent[0], never};
    for (int i = 0; i < 3; i++) {
        MPI_Cancel(&unused[i]);
        MPI_Request_free(&unused[i]);
    }
    MPI_Request_free(&persistent[1]);
    MPI_Free_mem(in_heap);
    return finish(value + largest);
}
