#include "mpi/windows.h"

#include "mpi/attributes.h"
#include "mpi/datatypes.h"
#include "mpi/dynamic_windows.h"
#include "mpi/errors.h"
#include "mpi/groups.h"
#include "mpi/hooks.h"
#include "mpi/info.h"
#include "mpi/locks.h"
#include "mpi/native_windows.h"
#include "mpi/requests.h"
#include "mpi/rma_operations.h"
#include "mpi/shared_windows.h"
#include "state/devices/devices.h"
#include "state/globals.h"

#include <string.h>

static struct window *first_window;

void windows_start(void) {
    globals_add(
        (struct global){"the windows", {(char *)&first_window, sizeof(void *)}, type_bytes});
    dynamic_windows_start();
    shared_windows_start();
}

struct window *windows_first(void) {
    return first_window;
}

// The windows of two ranks may have been made in different orders, if threads have made them.
static struct window *next_by_round(const struct window *last) {
    struct window *next = NULL;
    for (struct window *each = first_window; each; each = each->next)
        if ((!last || each->comm->round > last->comm->round) &&
            (!next || each->comm->round < next->comm->round))
            next = each;
    return next;
}

bool windows_rebuild(void) {
    for (struct window *window = next_by_round(NULL); window; window = next_by_round(window)) {
        int error = shared_window_connect(window);
        if (!error)
            native_open(window);
        if (error || (error = dynamic_window_attach_again(window)) ||
            (error = locks_rebuild(window))) {
            if (!team_blames_failure(error))
                errors_raise(MPI_ERRORS_ARE_FATAL, NULL, error, "the restoring of a window");
            return false;
        }
    }
    return true;
}

void windows_complete_native(void) {
    for (const struct window *window = first_window; window; window = window->next) {
        struct native *native = native_of(window);
        if (!native)
            continue;
        call_check(native_flush_all(native), NULL, "a one-sided access");
        native_take_notices(native, NULL);
    }
}

void windows_pass_log(const char *call) {
    if (!first_window)
        return;
    for (struct reader entry; journal_mode == JOURNAL_REPLAYING;)
        if (journal_read_if_next(SIGNATURE_OF_ACCESSES, &entry))
            locks_replay(entry);
        else if (journal_read_if_next(SIGNATURE_OF_SHARED_MEMORY, &entry))
            shared_windows_replay(entry);
        else
            return;
    if (!journal_takes_more() || !(settings.spares || settings.dir))
        return;
    for (const struct window *window = first_window; window; window = window->next)
        if (native_of(window))
            native_take_notices(native_of(window), locks_log);
    shared_windows_log_changes(call && (strstr(call, "Win_") || strstr(call, "arrier")));
}

int window_raise(const struct window *window, int error, const char *call) {
    IN_RUNTIME;
    return errors_raise(window->comm->errhandler, &(MPI_Win){handle_for(window)}, error, call);
}

static int create(const char *call, void *base, MPI_Aint size, int unit, int flavor, MPI_Info hints,
                  MPI_Comm parent, MPI_Win *handle) {
    IN_RUNTIME;
    if (size && devices_holding(base).access)
        report_fatal("MPI_Win_create was given memory on a device, which Resil's windows cannot "
                     "reach; use the host's memory, or send messages");
    struct comm *members = COMM_OR_RAISE(parent, call);
    if (size < 0 || unit <= 0)
        return call_raise(size < 0 ? MPI_ERR_SIZE : MPI_ERR_DISP, members, call);
    logger->forgo("rank %d made a window", job.rank);
    MPI_Comm own;
    MPI_Comm_split(parent, 0, 0, &own);
    struct comm *comm = comm_of(own, call);
    errors_assign(&comm->errhandler, MPI_ERRORS_ARE_FATAL);
    struct window *window =
        HEAP_NEW(struct window, FIRST_NUMBER(exposed_to, size), (size_t)comm->size);
    *window = (struct window){.next = first_window,
                              .comm = comm,
                              .base = base,
                              .size = size,
                              .unit = unit,
                              .flavor = flavor};
    first_window = window;
    *handle = handle_for(window);
    hints_add(*handle, hints);
    if (flavor == MPI_WIN_FLAVOR_DYNAMIC)
        dynamic_window_open(window);
    int error = flavor == MPI_WIN_FLAVOR_SHARED ? shared_window_open(window, call) : MPI_SUCCESS;
    if (error) {
        MPI_Win_free(handle);
        return call_raise(error, members, call);
    }
    native_open(window);
    locks_serve(call_is_live());
    return MPI_SUCCESS;
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info hints, MPI_Comm comm,
                   MPI_Win *handle) {
    return create(__func__, base, size, unit, MPI_WIN_FLAVOR_CREATE, hints, comm, handle);
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info hints, MPI_Comm comm, void *base,
                     MPI_Win *handle) {
    int error = MPI_Alloc_mem(size, hints, base);
    return error ? error
                 : create(__func__, *(void **)base, size, unit, MPI_WIN_FLAVOR_ALLOCATE, hints,
                          comm, handle);
}

int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info hints, MPI_Comm comm, void *base,
                            MPI_Win *handle) {
    int error = create(__func__, NULL, size, unit, MPI_WIN_FLAVOR_SHARED, hints, comm, handle);
    if (!error)
        *(char **)base = window_find(*handle)->base;
    return error;
}

int MPI_Win_create_dynamic(MPI_Info hints, MPI_Comm comm, MPI_Win *handle) {
    return create(__func__, MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC, hints, comm, handle);
}

int MPI_Win_free(MPI_Win *handle) {
    IN_RUNTIME;
    struct window *window = WINDOW_OR_RAISE(*handle, __func__);
    int error = attributes_clear(*handle);
    if (error)
        return window_raise(window, error, __func__);
    error = MPI_Barrier(comm_handle(window->comm));
    native_close(window);
    shared_window_close(window);
    dynamic_window_close(window);
    hints_clear(*handle);
    struct window **place = &first_window;
    while (*place != window)
        place = &(*place)->next;
    *place = window->next;
    if (window->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        MPI_Free_mem(window->base);
    comm_release(window->comm);
    heap_free(window);
    *handle = MPI_WIN_NULL;
    return error;
}

int MPI_Win_get_group(MPI_Win handle, MPI_Group *group) {
    return MPI_Comm_group(comm_handle(WINDOW_OR_RAISE(handle, __func__)->comm), group);
}

bool window_get_predefined(struct window *window, int key, void **value) {
    static const int separate = MPI_WIN_SEPARATE, unified = MPI_WIN_UNIFIED;
    const int *model = window->flavor == MPI_WIN_FLAVOR_SHARED ? &unified : &separate;
    const void *number = key == MPI_WIN_SIZE            ? (void *)&window->size
                         : key == MPI_WIN_DISP_UNIT     ? &window->unit
                         : key == MPI_WIN_CREATE_FLAVOR ? &window->flavor
                         : key == MPI_WIN_MODEL         ? model
                                                        : NULL;
    if (!number && key != MPI_WIN_BASE)
        return false;
    *value = number ? (void *)number : window->base;
    return true;
}

int MPI_Win_set_errhandler(MPI_Win handle, MPI_Errhandler handler) {
    return MPI_Comm_set_errhandler(comm_handle(WINDOW_OR_RAISE(handle, __func__)->comm), handler);
}

int MPI_Win_get_errhandler(MPI_Win handle, MPI_Errhandler *handler) {
    return MPI_Comm_get_errhandler(comm_handle(WINDOW_OR_RAISE(handle, __func__)->comm), handler);
}

int MPI_Win_call_errhandler(MPI_Win handle, int error) {
    window_raise(WINDOW_OR_RAISE(handle, __func__), error, __func__);
    return MPI_SUCCESS;
}

int MPI_Win_set_info(MPI_Win handle, MPI_Info hints) {
    WINDOW_OR_RAISE(handle, __func__);
    hints_add(handle, hints);
    return MPI_SUCCESS;
}

int MPI_Win_get_info(MPI_Win handle, MPI_Info *hints) {
    WINDOW_OR_RAISE(handle, __func__);
    return hints_get(handle, hints);
}

// Set-up needs the answers for its log, and between fences sums are taken in the order of the
// ranks.
static bool may_go_at_once(const struct window *window, const struct rma_call *rma_call) {
    return !window->first && !journal_takes_more() && !group_find(window->accessed) &&
           (window->locks[rma_call->target] || !rma_call->is_atomic);
}

static int add_access(const char *call, struct rma_call rma_call, MPI_Win handle) {
    IN_RUNTIME;
    static struct buffer operation, data;
    struct window *window = WINDOW_OR_RAISE(handle, call);
    if (rma_call.target == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (rma_call.target < 0 || rma_call.target >= window->comm->size || handle_is_own(rma_call.op))
        return window_raise(window, handle_is_own(rma_call.op) ? MPI_ERR_OP : MPI_ERR_RANK, call);
    if (rma_call.count < 0 || rma_call.type == MPI_DATATYPE_NULL)
        return window_raise(window, rma_call.count < 0 ? MPI_ERR_COUNT : MPI_ERR_TYPE, call);
    struct native *native = native_of(window);
    if (native && may_go_at_once(window, &rma_call)) {
        int error = locks_take(window, native, rma_call.target);
        return error || (error = native_access(native, &rma_call))
                   ? window_raise(window, error, call)
                   : MPI_SUCCESS;
    }
    operation.size = data.size = 0;
    if (rma_call.op != MPI_NO_OP)
        datatype_pack(&data, rma_call.data, call);
    if (rma_call.expected.type)
        datatype_pack(&data, rma_call.expected, call);
    rma_operations_write(
        &operation,
        (struct rma_operation){rma_call.displacement, rma_call.count, PMPI_Op_c2f(rma_call.op),
                               (bool)rma_call.result.type, (bool)rma_call.expected.type,
                               rma_call.is_atomic ? 0 : RMA_PLAIN},
        rma_call.type, reader_of(&data));

    struct access *access =
        heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, sizeof *access + operation.size,
                                  offsetof(struct access, FIRST_NUMBER(result.type, result.count)));
    *access = (struct access){
        .result = rma_call.result, .target = rma_call.target, .size = operation.size};
    memcpy(access->operation, operation.data, operation.size);
    datatype_hold(rma_call.result.type);
    *(window->last ? &window->last->next : &window->first) = access;
    window->last = access;
    return MPI_SUCCESS;
}

void window_finish_access(struct access *access, const struct buffer *answers, int *position) {
    struct output result = access->result;
    if (result.type && phase_now() != PHASE_UNWINDING)
        rma_operations_take_answer(access, answers, position);
    datatype_release(result.type);
    heap_free(access);
}

static int complete_now(const char *call, int target, MPI_Win handle, MPI_Request *out) {
    IN_RUNTIME;
    struct window *window = WINDOW_OR_RAISE(handle, call);
    locks_flush(window, target, call);
    return request_hand_out_done(call, window->comm, &(MPI_Status){0}, out);
}

#define ORIGIN(Data) Data data, int data_count, MPI_Datatype data_type
#define TARGET int target, MPI_Aint displacement, int count, MPI_Datatype type
#define GIVEN output_of((void *)data, data_count, data_type)
#define RMA_CALL(...)                                                                              \
    ((struct rma_call){.target = target,                                                           \
                       .displacement = displacement,                                               \
                       .count = count,                                                             \
                       .type = type,                                                               \
                       __VA_ARGS__})

#define ACCESS(name, request_name, parameters, ...)                                                \
    int name(UNWRAP parameters, MPI_Win window) {                                                  \
        return add_access(__func__, RMA_CALL(__VA_ARGS__), window);                                \
    }                                                                                              \
    int request_name(UNWRAP parameters, MPI_Win window, MPI_Request *request) {                    \
        int error = add_access(__func__, RMA_CALL(__VA_ARGS__), window);                           \
        return error ? error : complete_now(__func__, target, window, request);                    \
    }

ACCESS(MPI_Put, MPI_Rput, (ORIGIN(const void *), TARGET), .data = GIVEN, .op = MPI_REPLACE)
ACCESS(MPI_Get, MPI_Rget, (ORIGIN(void *), TARGET), .result = GIVEN, .op = MPI_NO_OP)
ACCESS(MPI_Accumulate, MPI_Raccumulate, (ORIGIN(const void *), TARGET, MPI_Op op), .data = GIVEN,
       .op = op, .is_atomic = true)
ACCESS(MPI_Get_accumulate, MPI_Rget_accumulate,
       (ORIGIN(const void *), void *old, int old_count, MPI_Datatype old_type, TARGET, MPI_Op op),
       .data = GIVEN, .result = output_of(old, old_count, old_type), .op = op, .is_atomic = true)

int MPI_Fetch_and_op(const void *data, void *old, MPI_Datatype type, int target,
                     MPI_Aint displacement, MPI_Op op, MPI_Win window) {
    return MPI_Get_accumulate(data, 1, type, old, 1, type, target, displacement, 1, type, op,
                              window);
}

int MPI_Compare_and_swap(const void *data, const void *expected, void *old, MPI_Datatype type,
                         int target, MPI_Aint displacement, MPI_Win window) {
    const int count = 1;
    return add_access(__func__,
                      RMA_CALL(.data = output_of((void *)data, 1, type),
                               .expected = output_of((void *)expected, 1, type),
                               .result = output_of(old, 1, type), .op = MPI_REPLACE,
                               .is_atomic = true),
                      window);
}
