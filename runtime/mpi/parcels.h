// Sends each rank of a communicator bytes whose number it does not know, through the protected
// collectives. To send: empty, grow, lay out, fill, lay out again, exchange.
#ifndef RESIL_MPI_PARCELS_H
#define RESIL_MPI_PARCELS_H

#include "mpi/call.h"

// Rank `r` gets, or has sent, `sizes[r]` bytes at `offsets[r]`.
struct parcels {
    struct buffer bytes;
    struct buffer table;
    int *sizes;
    int *offsets;
};

void parcels_empty(struct parcels *parcels, int ranks);
void parcels_grow(struct parcels *parcels, int rank, size_t size);
void parcels_lay_out(struct parcels *parcels, int ranks);
void parcels_fill(struct parcels *parcels, int rank, const void *bytes, size_t size);
void parcels_exchange(const struct comm *comm, const struct parcels *out, struct parcels *in);
// The same among all ranks, as the runtime's own traffic. Returns false if a process has died.
bool parcels_exchange_in_team(const struct parcels *out, struct parcels *in);

#endif
