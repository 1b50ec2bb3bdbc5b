#include "mpi/locks.h"

#include "mpi/comms.h"
#include "mpi/groups.h"
#include "mpi/progress.h"
#include "mpi/requests.h"
#include "mpi/rma_operations.h"

#include <limits.h>
#include <string.h>

enum { TAG_BATCH, TAG_ANSWER, TAG_POSTED, TAG_COMPLETE };
enum { SIGNATURE_OF_SERVICE = 1 };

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
    char *logged = journal_mode == JOURNAL_RECORDING && operations.left
                       ? journal_write(SIGNATURE_OF_SERVICE, sizeof(void *) + operations.left)
                       : NULL;
    if (logged)
        memcpy(mempcpy(logged, (void *)&window, sizeof(void *)), operations.at, operations.left);
}

void locks_replay(void) {
    static struct buffer unused;
    for (struct reader logged; journal_read_if_next(SIGNATURE_OF_SERVICE, &logged);) {
        const struct window *window = *READER_TAKE(&logged, void *);
        unused.size = 0;
        rma_operations_carry_out(window, logged, &unused);
    }
}

static int receive_whole(MPI_Message *message, const MPI_Status *status, struct buffer *bytes) {
    int size;
    PMPI_Get_count(status, MPI_BYTE, &size);
    bytes->size = 0;
    return PMPI_Mrecv(buffer_extend(bytes, (size_t)size), size, MPI_BYTE, message,
                      MPI_STATUS_IGNORE);
}

// An error here is a death, which the call that this one runs in will find.
static void serve_window(struct window *window) {
    static struct buffer batch;
    MPI_Comm real = comm_real(window->comm);
    int found;
    MPI_Message message;
    MPI_Status status;
    if (PMPI_Improbe(MPI_ANY_SOURCE, TAG_BATCH, real, &found, &message, &status) != MPI_SUCCESS ||
        !found || receive_whole(&message, &status, &batch) != MPI_SUCCESS)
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
        serve_window(window);
    collect_sendings();
    is_inside = false;
    return 0;
}

void locks_serve(bool serves) {
    static bool is_hooked;
    is_serving = serves;
    if (serves && !is_hooked && windows_first())
        is_hooked = progress_add_hook(serve_all);
}

// The origin would wait for ever on a target that is inside some other call.
static void refuse_without_hook(const char *call) {
    if (!progress_add_hook(NULL))
        report_fatal("%s is not protected under " RESIL_MPI_NAME ", where a rank cannot serve "
                     "accesses while it waits; synchronise with MPI_Win_fence, or use Open MPI",
                     call);
}

static int ask(struct window *window, int target, const struct buffer *batch,
               struct buffer *answer) {
    if (batch->size > INT_MAX)
        report_fatal("a rank writes over 2 GB to a window between two flushes; add a flush");
    if (target == window->comm->rank) {
        serve_all();
        answer->size = 0;
        answer_batch(window, reader_of(batch), answer);
        return MPI_SUCCESS;
    }
    MPI_Comm real = comm_real(window->comm);
    MPI_Message message;
    MPI_Status status;
    int error = PMPI_Send(batch->data, (int)batch->size, MPI_BYTE, target, TAG_BATCH, real);
    if (error == MPI_SUCCESS)
        error = PMPI_Mprobe(target, TAG_ANSWER, real, &message, &status);
    return error ? error : receive_whole(&message, &status, answer);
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

static void send_batch(struct window *window, int target, bool releases, const char *call) {
    static struct buffer batch, answer;
    if (target == MPI_PROC_NULL)
        return;
    refuse_without_hook(call);
    char lock = window->locks[target];
    struct batch heading = {lock & LOCK_HELD ? 0 : lock, releases && lock};
    batch.size = answer.size = 0;
    buffer_append(&batch, &heading, sizeof heading);
    for (const struct access *access = window->first; access; access = access->next)
        if (access->target == target)
            buffer_append(&batch, access->operation, access->size);
    bool is_idle = batch.size == sizeof heading && !heading.takes == !heading.releases;
    window->locks[target] = (char)(releases || !lock ? 0 : lock | LOCK_HELD);
    if (is_idle)
        return;

    while (call_is_live() && (!answer.size || !*BUFFER_AT(&answer, uint64_t, 0)))
        call_check_remote(ask(window, target, &batch, &answer), NULL, call);
    size_t size = answer.size;
    call_log_bytes(call, (uint64_t)target, &size, sizeof size);
    buffer_extend(&answer, size - answer.size);
    call_log_bytes(call, 0, answer.data, size);
    finish_accesses(window, target, &answer);
}

void locks_flush(struct window *window, int target, const char *call) {
    send_batch(window, target, false, call);
}

// Only a lock on this rank's own memory must be held when the call returns.
static int lock(struct window *window, int target, enum lock kind, const char *call) {
    refuse_without_hook(call);
    if (!is_member(window, target))
        return window_raise(window, MPI_ERR_RANK, call);
    if (window->locks[target])
        return window_raise(window, MPI_ERR_RMA_SYNC, call);
    window->locks[target] = (char)kind;
    if (target == window->comm->rank)
        locks_flush(window, target, call);
    return MPI_SUCCESS;
}

int MPI_Win_lock(int kind, int target, int assertions, MPI_Win handle) {
    IN_RUNTIME;
    (void)assertions;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    if (kind != MPI_LOCK_SHARED && kind != MPI_LOCK_EXCLUSIVE)
        return window_raise(window, MPI_ERR_LOCKTYPE, __func__);
    return target == MPI_PROC_NULL
               ? MPI_SUCCESS
               : lock(window, target, kind == MPI_LOCK_SHARED ? LOCK_SHARED : LOCK_EXCLUSIVE,
                      __func__);
}

int MPI_Win_lock_all(int assertions, MPI_Win handle) {
    IN_RUNTIME;
    (void)assertions;
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    int error = MPI_SUCCESS;
    for (int target = 0; target < window->comm->size && !error; target++)
        error = lock(window, target, LOCK_SHARED, __func__);
    return error;
}

static void flush_all(struct window *window, const char *call) {
    while (window->first)
        locks_flush(window, window->first->target, call);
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
    WINDOW_OR_RAISE(handle, __func__);
    serve_all();
    call_check_remote(MPI_SUCCESS, NULL, __func__);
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
    refuse_without_hook(__func__);
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
    const struct group *group = group_find(origins);
    if (!group)
        return window_raise(window, MPI_ERR_GROUP, __func__);
    MPI_Group_union(origins, MPI_GROUP_EMPTY, &window->exposed_to);
    signal_each(window, group, TAG_POSTED, true);
    return MPI_SUCCESS;
}

int MPI_Win_start(MPI_Group targets, int assertions, MPI_Win handle) {
    (void)assertions;
    refuse_without_hook(__func__);
    struct window *window = WINDOW_OR_RAISE(handle, __func__);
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
