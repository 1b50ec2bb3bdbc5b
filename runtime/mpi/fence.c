// Completes all accesses to a window at once, through the protected collectives.
#include "mpi/exchange.h"
#include "mpi/rma_operations.h"

static void send_orders(const struct window *window, struct exchange *out, struct exchange *in) {
    exchange_empty(out, window->comm->size);
    for (const struct access *access = window->first; access; access = access->next)
        exchange_grow(out, access->target, access->size);
    exchange_lay_out(out, window->comm->size);
    for (const struct access *access = window->first; access; access = access->next)
        exchange_fill(out, access->target, access->operation, access->size);
    exchange_lay_out(out, window->comm->size);
    exchange_run(window->comm, out, in);
}

// Origins are served by rank, so sums come out the same in every run.
int MPI_Win_fence(int assertions, MPI_Win handle) {
    IN_RUNTIME;
    (void)assertions;
    static struct exchange out, in;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    int ranks = window->comm->size;
    send_orders(window, &out, &in);
    exchange_empty(&out, ranks);
    for (int origin = 0; origin < ranks; origin++) {
        size_t before = out.bytes.size;
        struct reader operations = {in.bytes.data + in.offsets[origin], (size_t)in.sizes[origin]};
        rma_operations_carry_out(window, operations, &out.bytes);
        exchange_grow(&out, origin, out.bytes.size - before);
    }
    exchange_lay_out(&out, ranks);
    exchange_run(window->comm, &out, &in);
    for (struct access *access; (access = window->first);) {
        window->first = access->next;
        window_finish_access(access, &in.bytes, &in.offsets[access->target]);
    }
    window->last = NULL;
    return MPI_SUCCESS;
}
