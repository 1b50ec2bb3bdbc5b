#include "mpi/locks.h"

#include "mpi/comms.h"
#include "mpi/groups.h"
#include "mpi/progress.h"
#include "mpi/requests.h"
#include "mpi/rma_operations.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>

enum { TAG_BATCH, TAG_ANSWER, TAG_POSTED, TAG_COMPLETE };

// A lock is asked for with the first batch, and held from its answer on.
enum lock { LOCK_SHARED = 1, LOCK_EXCLUSIVE = 2, LOCK_HELD = 4 };

// Orders follow. The answer begins with a word that says whether the lock was granted.
struct batch {
    int32_t takes;
    int32_t releases;
};

// Two ranks may be answering each other, so neither can wait for its send.
struct sending {
    MPI_Request request;
    struct buffer answer;
};

static struct buffer sendings;
static bool is_serving;

static void collect_sendings(void) {
    size_t left = 0;
    BUFFER_EACH(&sendings, struct sending, sending) {
        int done = false;
        if (PMPI_Test(&sending->request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done)
            buffer_release(&sending->answer);
        else
            *BUFFER_AT(&sendings, struct sending, left++) = *sending;
    }
    sendings.size = left * sizeof(struct sending);
}

static void answer_batch(struct window *window, struct reader operations, struct buffer *answer) {
    const struct batch *batch = READER_TAKE(&operations, struct batch);
    bool is_granted =
        !batch->takes || !window->readers || (batch->takes == LOCK_SHARED && window->readers > 0);
    BUFFER_PUSH(answer, uint64_t, is_granted);
    if (!is_granted)
        return;
    if (batch->takes)
        window->readers = batch->takes == LOCK_SHARED ? window->readers + 1 : -1;
    rma_operations_carry_out(window, operations, answer);
    if (batch->releases)
        window->readers = window->readers > 0 ? window->readers - 1 : 0;
    locks_log(window, operations);
}

void locks_log(const struct window *window, struct reader operations) {
    char *logged = journal_mode == JOURNAL_RECORDING && operations.left
                       ? journal_write(SIGNATURE_OF_ACCESSES, sizeof(void *) + operations.left)
                       : NULL;
    if (logged)
        memcpy(mempcpy(logged, (void *)&window, sizeof(void *)), operations.at, operations.left);
}

void locks_replay(struct reader entry) {
    SCOPED_BUFFER(answers);
    const struct window *window = *READER_TAKE(&entry, void *);
    rma_operations_carry_out(window, entry, &answers);
}

// An error here is a death, which the call that this one runs in will find.
static void serve_window(struct window *window) {
    static struct buffer batch;
    MPI_Comm real = comm_real(window->comm);
    int found;
    MPI_Message message;
    MPI_Status status;
    if (PMPI_Improbe(MPI_ANY_SOURCE, TAG_BATCH, real, &found, &message, &status) != MPI_SUCCESS ||
        !found || rma_operations_receive(&message, &status, &batch) != MPI_SUCCESS)
        return;
    struct buffer answer = {0};
    answer_batch(window, reader_of(&batch), &answer);
    if (answer.size > INT_MAX)
        report_fatal("a rank reads over 2 GB of a window between two flushes; add a flush");
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Isend(answer.data, (int)answer.size, MPI_BYTE, status.MPI_SOURCE, TAG_ANSWER, real,
               &request);
    BUFFER_PUSH(&sendings, struct sending, request, answer);
}

static int serve_all(void) {
    static bool is_inside;
    if (!is_serving || is_inside || job_is_repairing() || !call_is_live() || comms_are_finalized)
        return 0;
    IN_RUNTIME;
    is_inside = true;
    for (struct window *window = windows_first(); window; window = window->next)
        if (!native_of(window))
            serve_window(window);
    collect_sendings();
    is_inside = false;
    return 0;
}

// MPI's progress runs in threads that do not have the runtime's lock, if MPI has threads itself.
static bool can_serve(void) {
    return progress_add_hook(NULL) && (settings.spares || !mpi_lock_is_used);
}

void locks_serve(bool serves) {
    static bool is_hooked;
    is_serving = serves;
    for (const struct window *window = windows_first(); serves && !is_hooked && window;
         window = window->next)
        is_hooked = !native_of(window) && can_serve() && progress_add_hook(serve_all);
}

// The origin would wait for ever on a target that is inside some other call.
static void require_service(const struct window *window, const char *call) {
    if (call_is_live() && !native_of(window) && window->comm->size > 1 && !can_serve())
        report_fatal("%s needs a window of " RESIL_MPI_NAME "'s own, which could not be made over "
                     "the program's memory; synchronise with MPI_Win_fence",
                     call);
}

static int mpi_kind_of(char lock) {
    return lock & LOCK_EXCLUSIVE ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED;
}

int locks_take(struct window *window, struct native *native, int target) {
    char lock = window->locks[target];
    if (!lock || (lock & LOCK_HELD))
        return MPI_SUCCESS;
    int error = native_lock(native, target, mpi_kind_of(lock));
    window->locks[target] |= error ? 0 : LOCK_HELD;
    return error;
}

// Only the holders know of native locks.
int locks_rebuild(struct window *window) {
    struct native *native = native_of(window);
    SCOPED_BUFFER(holds);
    int error = MPI_SUCCESS;
    for (int target = 0; target < window->comm->size; target++) {
        char lock = window->locks[target];
        BUFFER_PUSH(&holds, int, !(lock & LOCK_HELD) ? 0 : lock & LOCK_EXCLUSIVE ? -1 : 1);
        if (native && (lock & LOCK_HELD) && !error &&
            !(error = native_lock(native, target, mpi_kind_of(lock))))
            error = native_hold_lock(native, target);
    }
    return error ? error
                 : PMPI_Reduce_scatter_block(holds.data, &window->readers, 1, MPI_INT, MPI_SUM,
                                             comm_real(window->comm));
}

static int ask_natively(struct native *native, int target, struct reader operations,
                        struct buffer *answer) {
    const struct batch *batch = READER_TAKE(&operations, struct batch);
    BUFFER_PUSH(answer, uint64_t, true);
    if (!operations.left && batch->releases)
        return native_unlock(native, target);
    int error = native_carry_out(native, target, operations, answer);
    return !error && batch->releases ? native_unlock(native, target) : error;
}

static int ask(struct window *window, int target, const struct buffer *batch,
               struct buffer *answer) {
    if (batch->size > INT_MAX)
        report_fatal("a rank writes over 2 GB to a window between two flushes; add a flush");
    answer->size = 0;
    if (native_of(window))
        return ask_natively(native_of(window), target, reader_of(batch), answer);
    if (target == window->comm->rank) {
        serve_all();
        answer_batch(window, reader_of(batch), answer);
        return MPI_SUCCESS;
    }
    MPI_Comm real = comm_real(window->comm);
    MPI_Message message;
    MPI_Status status;
    int error = PMPI_Send(batch->data, (int)batch->size, MPI_BYTE, target, TAG_BATCH, real);
    if (error == MPI_SUCCESS)
        error = PMPI_Mprobe(target, TAG_ANSWER, real, &message, &status);
    return error ? error : rma_operations_receive(&message, &status, answer);
}

static void finish_accesses(struct window *window, int target, const struct buffer *answer) {
    int position = sizeof(uint64_t);
    window->last = NULL;
    for (struct access **place = &window->first, *access; (access = *place);) {
        if (access->target == target) {
            *place = access->next;
            window_finish_access(access, answer, &position);
        } else {
            window->last = access;
            place = &access->next;
        }
    }
}

static bool is_member(const struct window *window, int target) {
    return target >= 0 && target < window->comm->size;
}

// Returns false if the batch would do nothing.
static bool write_batch(const struct window *window, int target, bool releases,
                        struct buffer *batch) {
    char lock = window->locks[target];
    struct batch heading = {lock & LOCK_HELD ? 0 : lock, releases && lock};
    batch->size = 0;
    buffer_append(batch, &heading, sizeof heading);
    for (const struct access *access = window->first; access; access = access->next)
        if (access->target == target)
            buffer_append(batch, access->operation, access->size);
    return batch->size > sizeof heading || !heading.takes != !heading.releases;
}

static bool has_queue_for(const struct window *window, int target) {
    const struct access *access = window->first;
    while (access && access->target != target)
        access = access->next;
    return access;
}

// While the lock is refused, other threads may add accesses, or send them.
static bool deliver_batch(struct window *window, int target, bool releases, struct buffer *answer,
                          const char *call) {
    SCOPED_BUFFER(batch);
    struct native *native = native_of(window);
    bool has_work = write_batch(window, target, releases, &batch);
    if (native && has_work && (!releases || has_queue_for(window, target))) {
        bool was_held = window->locks[target] & LOCK_HELD;
        call_check(locks_take(window, native, target), NULL, call);
        if (!was_held && window->locks[target] && !has_queue_for(window, target))
            call_check(native_hold_lock(native, target), NULL, call);
        write_batch(window, target, releases, &batch);
    }
    while (has_work && call_is_live()) {
        call_check_remote(ask(window, target, &batch, answer), NULL, call);
        if (*BUFFER_AT(answer, uint64_t, 0))
            break;
        mpi_lock_yield();
        has_work = write_batch(window, target, releases, &batch);
    }
    if (native && !has_work)
        call_check(native_flush(native, target), NULL, call);
    return has_work;
}

static void send_batch(struct window *window, int target, bool releases, const char *call) {
    SCOPED_BUFFER(answer);
    if (target == MPI_PROC_NULL)
        return;
    require_service(window, call);
    bool has_worked = deliver_batch(window, target, releases, &answer, call);
    char lock = window->locks[target];
    window->locks[target] = (char)(releases || !lock ? 0 : lock | LOCK_HELD);
    if (!has_worked)
        return;
    size_t size = answer.size;
    call_log_bytes(call, (uint64_t)target, &size, sizeof size);
    buffer_extend(&answer, size - answer.size);
    call_log_bytes(call, 0, answer.data, size);
    finish_accesses(window, target, &answer);
}

void locks_flush(struct window *window, int target, const char *call) {
    send_batch(window, target, false, call);
}

// Only a lock on memory that this rank can read itself must be held when the call returns.
static int lock(struct window *window, int target, enum lock kind, int assertions,
                const char *call) {
    require_service(window, call);
    if (!is_member(window, target))
        return window_raise(window, MPI_ERR_RANK, call);
    if (window->locks[target])
        return window_raise(window, MPI_ERR_RMA_SYNC, call);
    window->locks[target] = (char)kind;
    if (target == window->comm->rank ||
        (window->flavor == MPI_WIN_FLAVOR_SHARED && !(assertions & MPI_MODE_NOCHECK)))
        locks_flush(window, target, call);
    return MPI_SUCCESS;
}

int MPI_Win_lock(int kind, int target, int assertions, MPI_Win handle) {
    IN_RUNTIME;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    if (kind != MPI_LOCK_SHARED && kind != MPI_LOCK_EXCLUSIVE)
        return window_raise(window, MPI_ERR_LOCKTYPE, __func__);
    return target == MPI_PROC_NULL
               ? MPI_SUCCESS
               : lock(window, target, kind == MPI_LOCK_SHARED ? LOCK_SHARED : LOCK_EXCLUSIVE,
                      assertions, __func__);
}

int MPI_Win_lock_all(int assertions, MPI_Win handle) {
    IN_RUNTIME;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    int error = MPI_SUCCESS;
    for (int target = 0; target < window->comm->size && !error; target++)
        error = lock(window, target, LOCK_SHARED, assertions, __func__);
    return error;
}

static void flush_all(struct window *window, const char *call) {
    while (window->first)
        locks_flush(window, window->first->target, call);
    if (native_of(window))
        call_check(native_flush_all(native_of(window)), NULL, call);
}

int MPI_Win_unlock_all(MPI_Win handle) {
    IN_RUNTIME;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    for (int target = 0; target < window->comm->size; target++)
        send_batch(window, target, true, __func__);
    return MPI_SUCCESS;
}

#define TO_ONE(name, releases)                                                                     \
    int name(int target, MPI_Win handle) {                                                         \
        IN_RUNTIME;                                                                                \
        struct window *window = WINDOW_OR_RAISE(handle, __func__);                                 \
        if (target != MPI_PROC_NULL && !is_member(window, target))                                 \
            return window_raise(window, MPI_ERR_RANK, __func__);                                   \
        send_batch(window, target, releases, __func__);                                            \
        return MPI_SUCCESS;                                                                        \
    }

#define TO_ALL(name)                                                                               \
    int name(MPI_Win handle) {                                                                     \
        IN_RUNTIME;                                                                                \
        flush_all(WINDOW_OR_RAISE(handle, __func__), __func__);                                    \
        return MPI_SUCCESS;                                                                        \
    }

TO_ONE(MPI_Win_unlock, true)
TO_ONE(MPI_Win_flush, false)
TO_ONE(MPI_Win_flush_local, false)
TO_ALL(MPI_Win_flush_all)
TO_ALL(MPI_Win_flush_local_all)

// A program may spin on its own memory with this call, so it serves, and looks out for failures.
int MPI_Win_sync(MPI_Win handle) {
    IN_RUNTIME;
    const struct window *window = WINDOW_OR_RAISE(handle, __func__);
    atomic_thread_fence(memory_order_seq_cst);
    if (native_of(window))
        PMPI_Iprobe(MPI_ANY_SOURCE, TAG_BATCH, comm_real(window->comm), &(int){0},
                    MPI_STATUS_IGNORE);
    serve_all();
    call_check_remote(MPI_SUCCESS, NULL, __func__);
    windows_pass_log(__func__);
    call_log_poll(false);
    return MPI_SUCCESS;
}

static int rank_in(const struct window *window, int member) {
    int rank = 0;
    while (rank < window->comm->size && window->comm->members[rank] != member)
        rank++;
    return rank;
}

// Sends an empty message to each rank of a group, or receives one from each.
static void signal_each(const struct window *window, const struct group *group, int tag,
                        bool sends) {
    MPI_Comm comm = comm_handle(window->comm);
    for (int i = 0; i < group->size; i++) {
        int rank = rank_in(window, group->members[i]);
        if (sends)
            MPI_Bsend(NULL, 0, MPI_BYTE, rank, tag, comm);
        else
            MPI_Recv(NULL, 0, MPI_BYTE, rank, tag, comm, MPI_STATUS_IGNORE);
    }
}

int MPI_Win_post(MPI_Group origins, int assertions, MPI_Win handle) {
    (void)assertions;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    require_service(window, __func__);
    const struct group *group = group_find(origins);
    if (!group)
        return window_raise(window, MPI_ERR_GROUP, __func__);
    MPI_Group_union(origins, MPI_GROUP_EMPTY, &window->exposed_to);
    signal_each(window, group, TAG_POSTED, true);
    return MPI_SUCCESS;
}

int MPI_Win_start(MPI_Group targets, int assertions, MPI_Win handle) {
    (void)assertions;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    require_service(window, __func__);
    return group_find(targets) ? MPI_Group_union(targets, MPI_GROUP_EMPTY, &window->accessed)
                               : window_raise(window, MPI_ERR_GROUP, __func__);
}

int MPI_Win_complete(MPI_Win handle) {
    IN_RUNTIME;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    const struct group *targets = group_find(window->accessed);
    if (!targets)
        return window_raise(window, MPI_ERR_RMA_SYNC, __func__);
    signal_each(window, targets, TAG_POSTED, false);
    flush_all(window, __func__);
    signal_each(window, targets, TAG_COMPLETE, true);
    return MPI_Group_free(&window->accessed);
}

int MPI_Win_wait(MPI_Win handle) {
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    const struct group *origins = group_find(window->exposed_to);
    if (!origins)
        return window_raise(window, MPI_ERR_RMA_SYNC, __func__);
    signal_each(window, origins, TAG_COMPLETE, false);
    return MPI_Group_free(&window->exposed_to);
}

int MPI_Win_test(MPI_Win handle, int *done) {
    const struct window *window = WINDOW_OR_RAISE(handle, __func__);
    const struct group *origins = group_find(window->exposed_to);
    // A destructor that polls must come to an end.
    bool asks = origins && phase_now() != PHASE_UNWINDING;
    *done = true;
    if (asks)
        serve_all();
    for (int i = 0; asks && *done && i < origins->size; i++)
        MPI_Iprobe(rank_in(window, origins->members[i]), TAG_COMPLETE, comm_handle(window->comm),
                   done, MPI_STATUS_IGNORE);
    return *done ? MPI_Win_wait(handle) : MPI_SUCCESS;
}
