// Completes all accesses to a window at once, through the protected collectives.
#include "mpi/exchange.h"
#include "mpi/native_windows.h"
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

// Completes the native accesses of all ranks, and returns whether that leaves nothing to do. The
// set-up log must have the exchange in any case.
static bool complete_natively(const struct window *window, struct native *native,
                              const char *call) {
    int is_done = !window->first && !journal_takes_more(), error = native_flush_all(native);
    MPI_Comm real = comm_real_for_collective(window->comm);
    call_check_remote(BLOCKING(PMPI_Allreduce(MPI_IN_PLACE, &is_done, 1, MPI_INT, MPI_LAND, real)),
                      NULL, call);
    if (error)
        window_raise(window, error, call);
    return is_done;
}

// Origins are served by rank, so sums come out the same in every run.
int MPI_Win_fence(int assertions, MPI_Win handle) {
    IN_RUNTIME;
    (void)assertions;
    SCOPED_EXCHANGE(out);
    SCOPED_EXCHANGE(in);
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    struct native *native = native_of(window);
    if (native && complete_natively(window, native, __func__))
        return MPI_SUCCESS;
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
    windows_pass_log(__func__);
    return MPI_SUCCESS;
}
