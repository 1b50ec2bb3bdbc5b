// The forms for large counts, and the functions that MPI 3 has removed. One message has over 2^31
// elements, of a type that has no size.
#include "../../mpi/Inputs/digest.h"

enum { RANKS = 3 };

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void add(void *in, void *in_out, MPI_Count *count, MPI_Datatype *type) {
    (void)type;
    for (MPI_Count i = 0; i < *count; i++)
        ((unsigned long *)in_out)[i] += ((unsigned long *)in)[i];
}

int main(void) {
    MPI_Init(NULL, NULL);
    int rank = own_rank(), combiner;
    MPI_Count counts[RANKS] = {1, 1, 1}, facts[4], size;
    MPI_Aint offsets[RANKS] = {2, 1, 0}, extent;
    unsigned long all[RANKS], own[2];
    MPI_Datatype pair, huge, empty, old;
    MPI_Op sum;
    MPI_Request gathering;
    MPI_Type_vector_c(2, 1, 1, MPI_UNSIGNED_LONG, &pair);
    MPI_Type_contiguous_c(3L << 30, MPI_BYTE, &huge);
    MPI_Type_contiguous(0, MPI_BYTE, &empty);
    MPI_Type_hvector(2, 1, 24, MPI_INT, &old);
    MPI_Type_commit(&pair);
    MPI_Type_commit(&empty);
    MPI_Op_create_c(add, 1, &sum);
    MPI_Allgatherv_init_c(own, 1, MPI_UNSIGNED_LONG, all, counts, offsets, MPI_UNSIGNED_LONG,
                          MPI_COMM_WORLD, MPI_INFO_NULL, &gathering);
    mix((unsigned long)rank);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        own[0] = own[1] = digest;
        MPI_Sendrecv_replace_c(own, 1, pair, (rank + 1) % RANKS, 0, (rank + RANKS - 1) % RANKS, 0,
                               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Bcast_c(own, 3L << 30, empty, 0, MPI_COMM_WORLD);
        MPI_Start(&gathering);
        MPI_Wait(&gathering, MPI_STATUS_IGNORE);
        MPI_Allreduce_c(MPI_IN_PLACE, own, 2, MPI_UNSIGNED_LONG, sum, MPI_COMM_WORLD);
        MPI_Type_size_c(huge, &size);
        MPI_Type_get_envelope_c(pair, &facts[0], &facts[1], &facts[2], &facts[3], &combiner);
        MPI_Type_extent(old, &extent);
        mix(all[0] + 3 * all[2] + own[1] + (unsigned long)(size + facts[2] + combiner + extent));
    }
    MPI_Request_free(&gathering);
    print_digest(rank);
    return MPI_Finalize();
}
