// MPI_Comm_idup and partitioned messages, pending at checkpoints.
// RUN: all-levels --may-fall-back %t %s
#include "Inputs/digest.h"

enum { PARTITIONS = 3 };

// Open MPI's own partitioned calls hang in this program, so there the plain build uses ordinary
// ones.
#if defined(OPEN_MPI) && !defined(_RESIL)
static MPI_Request sending;
#define MPI_Psend_init(data, partitions, count, type, to, tag, comm, hints, made)                  \
    MPI_Send_init(data, partitions, type, to, tag, comm, &sending),                                \
        MPI_Recv_init(NULL, 0, type, MPI_PROC_NULL, tag, comm, made)
#define MPI_Precv_init(data, partitions, count, type, from, tag, comm, hints, made)                \
    MPI_Recv_init(data, partitions, type, from, tag, comm, made)
#define MPI_Pready(partition, request)                                                             \
    ((partition) == PARTITIONS - 1 &&                                                              \
     (MPI_Start(&sending) || MPI_Wait(&sending, MPI_STATUS_IGNORE)))
#endif

// The second rank starts its duplicate only once the first has got past its own.
static MPI_Comm start_duplicate(MPI_Comm parent, MPI_Request *request) {
    MPI_Comm child;
    if (own_rank() == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, parent, MPI_STATUS_IGNORE);
    MPI_Comm_idup(parent, &child, request);
    if (own_rank() == 0)
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, parent);
    return child;
}

int main(void) {
    MPI_Init(NULL, NULL);
    int peer = 1 - own_rank();
    unsigned long out[PARTITIONS], in[PARTITIONS];
    MPI_Request making, parts[2];
    MPI_Status status;
    MPI_Comm comm = start_duplicate(MPI_COMM_WORLD, &making), next = MPI_COMM_NULL;
    MPI_Wait(&making, MPI_STATUS_IGNORE);
    mix((unsigned long)peer);
    MPI_Psend_init(out, PARTITIONS, 1, MPI_UNSIGNED_LONG, peer, 4, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &parts[0]);
    MPI_Precv_init(in, PARTITIONS, 1, MPI_UNSIGNED_LONG, peer, 4, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &parts[1]);
#pragma resil loop
    for (int step = 0; step < PARTITIONS * 7; step++) {
        int partition = step % PARTITIONS;
        if (partition == 0) {
            MPI_Startall(2, parts);
            next = start_duplicate(comm, &making);
        }
        out[partition] = digest;
        mix((unsigned long)MPI_Pready(partition, parts[0]));
        if (partition == PARTITIONS - 1) {
            MPI_Wait(&parts[0], MPI_STATUS_IGNORE);
            MPI_Wait(&parts[1], &status);
            mix(in[0] + 3 * in[1] + 5 * in[2] +
                (unsigned long)(status.MPI_SOURCE + 10 * status.MPI_TAG));
            MPI_Wait(&making, MPI_STATUS_IGNORE);
            MPI_Comm_free(&comm);
            comm = next;
        }
        meet(comm);
    }
    MPI_Request_free(&parts[0]);
    MPI_Request_free(&parts[1]);
    print_digest(own_rank());
    return MPI_Finalize();
}
