#include "mpi/parcels.h"

#include <limits.h>
#include <string.h>

__attribute__((noreturn)) static void refuse_size(void) {
    report_fatal("a rank moves over 2 GB between two calls of MPI_Win_fence; add a fence");
}

void parcels_empty(struct parcels *parcels, int ranks) {
    size_t size = 2 * (size_t)ranks * sizeof(int);
    parcels->bytes.size = parcels->table.size = 0;
    parcels->sizes = memset(buffer_extend(&parcels->table, size), 0, size);
    parcels->offsets = parcels->sizes + ranks;
}

void parcels_grow(struct parcels *parcels, int rank, size_t size) {
    if (size > (size_t)(INT_MAX - parcels->sizes[rank]))
        refuse_size();
    parcels->sizes[rank] += (int)size;
}

void parcels_lay_out(struct parcels *parcels, int ranks) {
    size_t total = 0;
    for (int rank = 0; rank < ranks; total += (size_t)parcels->sizes[rank++])
        parcels->offsets[rank] = (int)total;
    if (total > INT_MAX)
        refuse_size();
    buffer_extend(&parcels->bytes, total - parcels->bytes.size);
}

void parcels_exchange(const struct comm *comm, const struct parcels *out, struct parcels *in) {
    parcels_empty(in, comm->size);
    MPI_Alltoall(out->sizes, 1, MPI_INT, in->sizes, 1, MPI_INT, comm_handle(comm));
    parcels_lay_out(in, comm->size);
    MPI_Alltoallv(out->bytes.data, out->sizes, out->offsets, MPI_BYTE, in->bytes.data, in->sizes,
                  in->offsets, MPI_BYTE, comm_handle(comm));
}

bool parcels_exchange_in_team(const struct parcels *out, struct parcels *in) {
    parcels_empty(in, job.size);
    if (PMPI_Alltoall(out->sizes, 1, MPI_INT, in->sizes, 1, MPI_INT, job.ranks) != MPI_SUCCESS)
        return false;
    parcels_lay_out(in, job.size);
    return PMPI_Alltoallv(out->bytes.data, out->sizes, out->offsets, MPI_BYTE, in->bytes.data,
                          in->sizes, in->offsets, MPI_BYTE, job.ranks) == MPI_SUCCESS;
}

void parcels_fill(struct parcels *parcels, int rank, const void *bytes, size_t size) {
    memcpy(parcels->bytes.data + parcels->offsets[rank], bytes, size);
    parcels->offsets[rank] += (int)size;
}
