// Sends each rank of a communicator bytes whose number it does not know, through the protected
// collectives. To send: empty, grow, lay out, fill, lay out again, exchange.
#ifndef RESIL_MPI_EXCHANGE_H
#define RESIL_MPI_EXCHANGE_H

#include "mpi/call.h"

// Rank `r` gets, or has sent, `sizes[r]` bytes at `offsets[r]`.
struct exchange {
    struct buffer bytes;
    struct buffer table;
    int *sizes;
    int *offsets;
};

void exchange_release(struct exchange *exchange);

#define SCOPED_EXCHANGE(name) struct exchange name __attribute__((cleanup(exchange_release))) = {0}

void exchange_empty(struct exchange *exchange, int ranks);
void exchange_grow(struct exchange *exchange, int rank, size_t size);
void exchange_lay_out(struct exchange *exchange, int ranks);
void exchange_fill(struct exchange *exchange, int rank, const void *bytes, size_t size);
void exchange_run(const struct comm *comm, const struct exchange *out, struct exchange *in);
// The same among all ranks, as the runtime's own traffic. Returns false if a process has died.
bool exchange_run_in_team(const struct exchange *out, struct exchange *in);

#endif
