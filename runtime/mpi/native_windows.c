#include "mpi/native_windows.h"

#include "mpi/datatypes.h"
#include "mpi/dynamic_windows.h"
#include "mpi/recipes.h"
#include "mpi/requests.h"
#include "mpi/rma_operations.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum epoch { EPOCH_NONE, EPOCH_OPENING, EPOCH_LOCKED };

struct target {
    char epoch;
    bool has_accesses; // that may not be complete
    bool is_listed;
};

// A notice is a message with a batch of accesses. Its number, which the origin draws from the
// target's count, gives the order, and tells the target how many to wait for.
struct notices {
    MPI_Comm comm;
    MPI_Win window;
    _Atomic int64_t *drawn;
    int64_t taken;
};

enum { NOTICE_TAGS = 32768 };

struct native {
    const struct window *window;
    MPI_Win real;
    struct notices notices;
    // Between fences, and from a start to its completion, an epoch to all is a formality.
    bool has_formal_epoch;
    struct buffer busy; // the targets that may have accesses, as ints
    struct target targets[];
};

static struct map natives = MAP_OF(struct native *);

struct native *native_of(const struct window *window) {
    struct native **native =
        natives.count && call_is_live() ? map_find(&natives, (uintptr_t)window) : NULL;
    return native ? *native : NULL;
}

static bool holds_for_all(MPI_Comm comm, int holds) {
    return BLOCKING(PMPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_LAND, comm)) ==
               MPI_SUCCESS &&
           holds;
}

static bool is_unified(MPI_Win real) {
    const int *model;
    int is_known;
    PMPI_Win_get_attr(real, MPI_WIN_MODEL, (void *)&model, &is_known);
    return is_known && *model == MPI_WIN_UNIFIED;
}

static bool open_notices(MPI_Comm comm, struct notices *notices) {
    if (BLOCKING(PMPI_Comm_dup(comm, &notices->comm)) != MPI_SUCCESS ||
        BLOCKING(PMPI_Win_allocate(sizeof(int64_t), sizeof(int64_t), MPI_INFO_NULL, comm,
                                   (void *)&notices->drawn, &notices->window)) != MPI_SUCCESS)
        return false;
    *notices->drawn = 0;
    return PMPI_Win_lock_all(MPI_MODE_NOCHECK, notices->window) == MPI_SUCCESS;
}

static void free_reals(MPI_Win real, struct notices notices) {
    if (notices.drawn) {
        PMPI_Win_unlock_all(notices.window);
        BLOCKING(PMPI_Win_free(&notices.window));
        PMPI_Comm_free(&notices.comm);
    }
    BLOCKING(PMPI_Win_free(&real));
}

void native_open(const struct window *window) {
    if (settings.spares || !call_is_live())
        return;
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    struct window own = *window;
    MPI_Comm comm = comm_real(window->comm);
    MPI_Win real;
    struct notices notices = {0};
    int error = BLOCKING(
        is_dynamic ? PMPI_Win_create_dynamic(MPI_INFO_NULL, comm, &real)
                   : PMPI_Win_create(own.base, own.size, own.unit, MPI_INFO_NULL, comm, &real));
    if (!holds_for_all(comm, !error))
        return;
    // Only a job that can be resumed replays its set-up.
    bool has_notices = !settings.dir || open_notices(comm, &notices);
    if (!holds_for_all(comm, has_notices && is_unified(real) &&
                                 (!is_dynamic || dynamic_window_is_listed(window)))) {
        free_reals(real, notices);
        return;
    }
    PMPI_Win_set_errhandler(real, MPI_ERRORS_RETURN);
    struct native *native =
        checked_calloc(1, sizeof *native + (size_t)window->comm->size * sizeof(struct target));
    *native = (struct native){.window = window, .real = real, .notices = notices};
    *(struct native **)map_insert(&natives, (uintptr_t)window, NULL) = native;
}

static void end_formal_epoch(struct native *native) {
    if (!native->has_formal_epoch)
        return;
    native_flush_all(native);
    PMPI_Win_unlock_all(native->real);
    native->has_formal_epoch = false;
}

void native_close(const struct window *window) {
    struct native *native = native_of(window);
    if (!native)
        return;
    native_take_notices(native, NULL);
    end_formal_epoch(native);
    map_remove(&natives, (uintptr_t)window);
    for (int target = 0; target < window->comm->size; target++)
        native_unlock(native, target);
    free_reals(native->real, native->notices);
    buffer_release(&native->busy);
    free(native);
}

int native_attach(const struct window *window, struct range range) {
    const struct native *native = native_of(window);
    return native ? PMPI_Win_attach(native->real, range.start, (MPI_Aint)range.size) : MPI_SUCCESS;
}

void native_detach(const struct window *window, const void *start) {
    const struct native *native = native_of(window);
    if (native)
        PMPI_Win_detach(native->real, start);
}

int native_unlock(struct native *native, int target) {
    struct target *own = &native->targets[target];
    if (own->epoch == EPOCH_NONE)
        return MPI_SUCCESS;
    own->epoch = EPOCH_NONE;
    own->has_accesses = false;
    return PMPI_Win_unlock(target, native->real);
}

// Several threads may find that the program's lock is yet to be taken.
int native_lock(struct native *native, int target, int kind) {
    struct target *own = &native->targets[target];
    while (own->epoch == EPOCH_OPENING)
        mpi_lock_yield();
    if (own->epoch == EPOCH_LOCKED)
        return MPI_SUCCESS;
    end_formal_epoch(native);
    own->epoch = EPOCH_OPENING;
    MPI_Win real = native->real;
    int error = BLOCKING(PMPI_Win_lock(kind, target, 0, real));
    own->epoch = error ? EPOCH_NONE : EPOCH_LOCKED;
    return error;
}

int native_hold_lock(struct native *native, int target) {
    return PMPI_Win_flush(target, native->real);
}

static int prepare_target(struct native *native, int target) {
    struct target *own = &native->targets[target];
    if (!own->is_listed)
        BUFFER_PUSH(&native->busy, int, target);
    own->is_listed = own->has_accesses = true;
    if (own->epoch != EPOCH_NONE || native->has_formal_epoch)
        return MPI_SUCCESS;
    int error = PMPI_Win_lock_all(MPI_MODE_NOCHECK, native->real);
    native->has_formal_epoch = !error;
    return error;
}

#define ELEMENTS(part) (part).buffer, (part).count, real_type((part).type)
#define TARGET(rma_call)                                                                           \
    (rma_call)->target, (rma_call)->displacement, (rma_call)->count, real_type((rma_call)->type)

int native_access(struct native *native, const struct rma_call *rma_call) {
    int error = prepare_target(native, rma_call->target);
    if (error)
        return error;
    if (rma_call->expected.type)
        return PMPI_Compare_and_swap(rma_call->data.buffer, rma_call->expected.buffer,
                                     rma_call->result.buffer, real_type(rma_call->type),
                                     rma_call->target, rma_call->displacement, native->real);
    if (!rma_call->is_atomic)
        return rma_call->result.type
                   ? PMPI_Get(ELEMENTS(rma_call->result), TARGET(rma_call), native->real)
                   : PMPI_Put(ELEMENTS(rma_call->data), TARGET(rma_call), native->real);
    if (!rma_call->result.type)
        return PMPI_Accumulate(ELEMENTS(rma_call->data), TARGET(rma_call), rma_call->op,
                               native->real);
    if (rma_call->count == 1 && !handle_is_own(rma_call->type) &&
        rma_call->result.type == rma_call->type && rma_call->data.type == rma_call->type &&
        recipe_is_named(rma_call->type))
        return PMPI_Fetch_and_op(rma_call->data.buffer, rma_call->result.buffer, rma_call->type,
                                 rma_call->target, rma_call->displacement, rma_call->op,
                                 native->real);
    struct output data = rma_call->op == MPI_NO_OP ? rma_call->result : rma_call->data;
    return PMPI_Get_accumulate(ELEMENTS(data), ELEMENTS(rma_call->result), TARGET(rma_call),
                               rma_call->op, native->real);
}

int native_flush(struct native *native, int target) {
    bool has_accesses = native->targets[target].has_accesses;
    native->targets[target].has_accesses = false;
    return has_accesses ? PMPI_Win_flush(target, native->real) : MPI_SUCCESS;
}

int native_flush_all(struct native *native) {
    int error = MPI_SUCCESS;
    BUFFER_EACH(&native->busy, const int, target) {
        int own_error = native_flush(native, *target);
        error = error ? error : own_error;
        native->targets[*target].is_listed = false;
    }
    native->busy.size = 0;
    return error;
}

static int send_notice(struct notices *notices, int target, struct reader operations) {
    int64_t number;
    int error =
        PMPI_Fetch_and_op(&(int64_t){1}, &number, MPI_INT64_T, target, 0, MPI_SUM, notices->window);
    if (error || (error = PMPI_Win_flush(target, notices->window)))
        return error;
    void *copy = memcpy(checked_calloc(1, operations.left), operations.at, operations.left);
    MPI_Request request = MPI_REQUEST_NULL;
    error = PMPI_Isend(copy, (int)operations.left, MPI_BYTE, target, (int)(number % NOTICE_TAGS),
                       notices->comm, &request);
    requests_abandon(request, copy);
    return error;
}

void native_take_notices(struct native *native,
                         void (*visit)(const struct window *window, struct reader operations)) {
    struct notices *notices = &native->notices;
    for (; notices->drawn && notices->taken < *notices->drawn; notices->taken++) {
        SCOPED_BUFFER(operations);
        MPI_Message message;
        MPI_Status status;
        int error = PMPI_Mprobe(MPI_ANY_SOURCE, (int)(notices->taken % NOTICE_TAGS), notices->comm,
                                &message, &status);
        call_check(error ? error : rma_operations_receive(&message, &status, &operations), NULL,
                   "a one-sided access");
        if (visit)
            visit(native->window, reader_of(&operations));
    }
}

int native_carry_out(struct native *native, int target, struct reader operations,
                     struct buffer *answers) {
    SCOPED_BUFFER(rma_calls);
    int error = MPI_SUCCESS;
    for (struct reader rest = operations; rest.left && !error;) {
        struct rma_call *rma_call = buffer_extend(&rma_calls, sizeof *rma_call);
        *rma_call = rma_operations_unpack(&rest, target);
        error = native_access(native, rma_call);
    }
    int flush_error = native_flush(native, target);
    BUFFER_EACH(&rma_calls, struct rma_call, rma_call)
        rma_operations_conclude(rma_call, answers);
    if (error || flush_error)
        return error ? error : flush_error;
    bool is_logged = operations.left && native->notices.drawn && journal_takes_more();
    return is_logged ? send_notice(&native->notices, target, operations) : MPI_SUCCESS;
}
