#include "mpi/exchange.h"

#include "ulfm/team.h"

#include <limits.h>
#include <string.h>

__attribute__((noreturn)) static void refuse_size(void) {
    report_fatal("a rank moves over 2 GB between two calls of MPI_Win_fence; add a fence");
}

void exchange_release(struct exchange *exchange) {
    buffer_release(&exchange->bytes);
    buffer_release(&exchange->table);
}

void exchange_empty(struct exchange *exchange, int ranks) {
    size_t size = 2 * (size_t)ranks * sizeof(int);
    exchange->bytes.size = exchange->table.size = 0;
    exchange->sizes = memset(buffer_extend(&exchange->table, size), 0, size);
    exchange->offsets = exchange->sizes + ranks;
}

void exchange_grow(struct exchange *exchange, int rank, size_t size) {
    if (size > (size_t)(INT_MAX - exchange->sizes[rank]))
        refuse_size();
    exchange->sizes[rank] += (int)size;
}

void exchange_lay_out(struct exchange *exchange, int ranks) {
    size_t total = 0;
    for (int rank = 0; rank < ranks; total += (size_t)exchange->sizes[rank++])
        exchange->offsets[rank] = (int)total;
    if (total > INT_MAX)
        refuse_size();
    buffer_extend(&exchange->bytes, total - exchange->bytes.size);
}

void exchange_run(const struct comm *comm, const struct exchange *out, struct exchange *in) {
    exchange_empty(in, comm->size);
    MPI_Alltoall(out->sizes, 1, MPI_INT, in->sizes, 1, MPI_INT, comm_handle(comm));
    exchange_lay_out(in, comm->size);
    MPI_Alltoallv(out->bytes.data, out->sizes, out->offsets, MPI_BYTE, in->bytes.data, in->sizes,
                  in->offsets, MPI_BYTE, comm_handle(comm));
}

bool exchange_run_in_team(const struct exchange *out, struct exchange *in) {
    exchange_empty(in, job.size);
    if (PMPI_Alltoall(out->sizes, 1, MPI_INT, in->sizes, 1, MPI_INT, team.ranks) != MPI_SUCCESS)
        return false;
    exchange_lay_out(in, job.size);
    return PMPI_Alltoallv(out->bytes.data, out->sizes, out->offsets, MPI_BYTE, in->bytes.data,
                          in->sizes, in->offsets, MPI_BYTE, team.ranks) == MPI_SUCCESS;
}

void exchange_fill(struct exchange *exchange, int rank, const void *bytes, size_t size) {
    memcpy(exchange->bytes.data + exchange->offsets[rank], bytes, size);
    exchange->offsets[rank] += (int)size;
}
