// Completes all accesses to a window at once, through the protected collectives.
#include "mpi/orders.h"
#include "mpi/parcels.h"

static void send_orders(const struct window *window, struct parcels *out, struct parcels *in) {
    parcels_empty(out, window->comm->size);
    for (const struct access *access = window->first; access; access = access->next)
        parcels_grow(out, access->target, access->size);
    parcels_lay_out(out, window->comm->size);
    for (const struct access *access = window->first; access; access = access->next)
        parcels_fill(out, access->target, access->order, access->size);
    parcels_lay_out(out, window->comm->size);
    parcels_exchange(window->comm, out, in);
}

// Origins are served by rank, so sums come out the same in every run.
int MPI_Win_fence(int assertions, MPI_Win handle) {
    IN_RUNTIME;
    (void)assertions;
    static struct parcels out, in;
    struct window *window = window_of(handle, __func__);
    int ranks = window->comm->size;
    send_orders(window, &out, &in);
    parcels_empty(&out, ranks);
    for (int origin = 0; origin < ranks; origin++) {
        size_t before = out.bytes.size;
        struct reader orders = {in.bytes.data + in.offsets[origin], (size_t)in.sizes[origin]};
        orders_carry_out(window, orders, &out.bytes);
        parcels_grow(&out, origin, out.bytes.size - before);
    }
    parcels_lay_out(&out, ranks);
    parcels_exchange(window->comm, &out, &in);
    for (struct access *access; (access = window->first);) {
        window->first = access->next;
        window_finish_access(access, &in.bytes, &in.offsets[access->target]);
    }
    window->last = NULL;
    return MPI_SUCCESS;
}
