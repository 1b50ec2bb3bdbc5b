// The waits and the tests.
#include "mpi/errors.h"
#include "mpi/generalized.h"
#include "mpi/hooks.h"
#include "mpi/partitioned.h"
#include "mpi/requests.h"
#include "ulfm/team.h"

#include <stdlib.h>

enum need { NEED_ALL, NEED_ANY, NEED_SOME };

// One call. `finished` counts the entries of `indices` and `statuses`, or is MPI_UNDEFINED if
// NEED_ANY or NEED_SOME found no active request.
struct completion {
    const char *call;
    enum need need;
    bool waits;
    int count;
    MPI_Request *handles;
    int finished;
    int *indices;
    MPI_Status *statuses;
    bool keeps_requests; // done, for a later call to complete
};

static void *scratch(struct buffer *buffer, int count, size_t size) {
    buffer->size = 0;
    return buffer_extend(buffer, (size_t)(count > 0 ? count : 1) * size);
}

static struct request *request_at(const struct completion *c, int place) {
    return request_of(c->handles[c->indices ? c->indices[place] : place], c->call);
}

// Chooses among the requests that ended at a checkpoint, or found their message waiting.
static bool take_done(struct completion *c) {
    for (int i = 0; i < c->count && !(c->need == NEED_ANY && c->finished); i++) {
        const struct request *request = request_of(c->handles[i], c->call);
        if (request && request->state == REQUEST_DONE)
            c->indices[c->finished++] = i;
    }
    return c->finished;
}

static int call_real(struct completion *c, MPI_Request *reals) {
    int done = true, error;
    bool waits = c->waits && !mpi_lock_is_used;
    if (c->need == NEED_SOME)
        return (waits ? PMPI_Waitsome : PMPI_Testsome)(c->count, reals, &c->finished, c->indices,
                                                       c->statuses);
    if (c->need == NEED_ANY) {
        error = waits ? PMPI_Waitany(c->count, reals, c->indices, c->statuses)
                      : PMPI_Testany(c->count, reals, c->indices, &done, c->statuses);
        c->finished = done && *c->indices == MPI_UNDEFINED ? MPI_UNDEFINED : done;
    } else if (c->count == 1) {
        error = waits ? PMPI_Wait(reals, c->statuses) : PMPI_Test(reals, &done, c->statuses);
        c->finished = done;
    } else {
        error = waits ? PMPI_Waitall(c->count, reals, c->statuses)
                      : PMPI_Testall(c->count, reals, &done, c->statuses);
        c->finished = done ? c->count : 0;
    }
    return error;
}

static int failure_in(const struct completion *c, int error) {
    if (error == MPI_SUCCESS || team_blames_failure(error))
        return error;
    for (int i = 0; error == MPI_ERR_IN_STATUS && i < c->finished; i++)
        if (c->statuses[i].MPI_ERROR && team_blames_failure(c->statuses[i].MPI_ERROR))
            return c->statuses[i].MPI_ERROR;
    return MPI_SUCCESS;
}

static int call_on_reals(struct completion *c) {
    static struct buffer storage;
    MPI_Request *reals = scratch(&storage, c->count, sizeof(MPI_Request));
    for (int i = 0; i < c->count; i++) {
        const struct request *request = request_of(c->handles[i], c->call);
        reals[i] = request && request->state == REQUEST_ACTIVE ? request->real : MPI_REQUEST_NULL;
    }
    for (int i = 0; i < (c->need == NEED_ANY ? 1 : c->count); i++)
        c->statuses[i].MPI_ERROR = MPI_ERR_PENDING;
    int error = call_real(c, reals);
    for (int i = 0; i < c->count; i++)
        if (c->handles[i] != MPI_REQUEST_NULL)
            ((struct request *)handle_object(c->handles[i]))->real = reals[i];
    return error != MPI_SUCCESS && errors_class_of(error) == MPI_ERR_IN_STATUS ? MPI_ERR_IN_STATUS
                                                                               : error;
}

// Local recovery starts again whatever is still active after a failure. That is harmless, except
// that a wildcard might match another message.
static void keep_received(const struct completion *c, int error) {
    for (int i = 0; i < c->finished; i++) {
        struct request *request = request_at(c, i);
        if (error == MPI_SUCCESS)
            c->statuses[i].MPI_ERROR = MPI_SUCCESS;
        if (request && request->kind == REQUEST_RECEIVE && request->state == REQUEST_ACTIVE &&
            request->real == MPI_REQUEST_NULL && c->statuses[i].MPI_ERROR == MPI_SUCCESS)
            request_set_done(request, &c->statuses[i]);
    }
}

// Returns a failure, if there has been one.
static int try_to_complete(struct completion *c) {
    c->finished = 0;
    if (c->need != NEED_ALL && take_done(c))
        return MPI_SUCCESS;
    int error = call_on_reals(c), failure = failure_in(c, error);
    if (!failure && team_has_news && team_take_news())
        failure = ULFM_ERR_PROC_FAILED;
    if (failure && message_log_mode == MESSAGE_LOG_RECORDING)
        keep_received(c, error);
    for (int i = 0; !failure && i < c->finished; i++) {
        struct request *request = request_at(c, i);
        if (error != MPI_ERR_IN_STATUS)
            c->statuses[i].MPI_ERROR = error;
        // After an error, MPI leaves some requests active.
        if (request && request->state == REQUEST_ACTIVE &&
            c->statuses[i].MPI_ERROR != MPI_ERR_PENDING)
            request_set_done(request, &c->statuses[i]);
    }
    return failure;
}

// Threads poll in turns.
static bool must_try_again(const struct completion *c, int failure) {
    if (call_is_interrupted(failure))
        return true;
    if (!mpi_lock_is_used || failure || !c->waits || c->finished || !c->count)
        return false;
    mpi_lock_yield();
    return true;
}

// Leaves the requests that have ended done, each with its error in its status.
static void complete_live(struct completion *c) {
    int failure;
    do
        failure = try_to_complete(c);
    while (must_try_again(c, failure));
    call_check_remote(failure, NULL, c->call);
}

void request_wait(struct request *request) {
    MPI_Request handle = handle_for(request);
    complete_live(&(struct completion){request->call, NEED_ALL, true, 1, &handle, 0, NULL,
                                       &(MPI_Status){0}, false});
}

static void complete_as_before(struct completion *c, struct outcome outcome) {
    if (!outcome.count)
        return;
    if (!c->indices || outcome.count == MPI_UNDEFINED) {
        struct completion waiting = *c;
        waiting.waits = true;
        complete_live(&waiting);
        c->finished = waiting.finished;
        return;
    }
    for (; c->finished < outcome.count; c->finished++) {
        c->indices[c->finished] = outcome.values[c->finished];
        struct request *request = request_at(c, c->finished);
        if (request && request->state != REQUEST_INACTIVE)
            request_wait(request);
        else
            logger->note_other_call();
    }
}

// For a call whose outcome depends on timing.
static void complete_by_chance(struct completion *c) {
    uint64_t signature = hash_mix((uint64_t)c->count, c->need);
    struct outcome outcome;
    if (logger->recall_outcome(signature, &outcome)) {
        complete_as_before(c, outcome);
        call_check_remote(MPI_SUCCESS, NULL, c->call);
        return;
    }
    complete_live(c);
    int listed = c->indices && c->finished > 0 ? c->finished : 0;
    logger->note_outcome(signature, (struct outcome){c->finished, listed, c->indices});
}

static int finish_generalized(const struct completion *c, int place) {
    struct request *request = request_at(c, place);
    MPI_Status status = c->statuses[place];
    int error = generalized_query(request, &status);
    if (!c->keeps_requests) {
        int free_error = generalized_free(request);
        error = error ? error : free_error;
        request_close(request);
        c->handles[c->indices ? c->indices[place] : place] = MPI_REQUEST_NULL;
    }
    status.MPI_ERROR = error;
    c->statuses[place] = status;
    return call_check_local(error, c->call);
}

// Returns the request's error, once its handler has seen it.
static int finish(const struct completion *c, int place) {
    struct request *request = request_at(c, place);
    MPI_Status *status = &c->statuses[place];
    if (request && request->state == REQUEST_DONE && call_is_live())
        *status = request->status;
    bool is_started = request && request->state != REQUEST_INACTIVE;
    if (is_started && request->kind == REQUEST_RECEIVE)
        call_log_message(request->call, 0, request->data, status);
    else
        call_log_bytes(c->call, 0, status, sizeof *status);
    if (!is_started || status->MPI_ERROR == MPI_ERR_PENDING)
        return MPI_SUCCESS;
    if (request->kind == REQUEST_OTHER)
        call_log_output(request->call, 0, request->data);

    if (request_generalized(request))
        return finish_generalized(c, place);
    if (request_partitioned(request))
        partitioned_set_envelope(request, status);

    int error = call_check(status->MPI_ERROR, request->comm, c->call);
    if (c->keeps_requests) {
        request->state = REQUEST_DONE;
        request->status = *status;
    } else if (request->is_persistent) {
        request_deactivate(request);
    } else {
        request_close(request);
        c->handles[c->indices ? c->indices[place] : place] = MPI_REQUEST_NULL;
    }
    return error;
}

// `is_plural` tells that the call reports errors in its statuses.
static int complete_with_statuses(struct completion *c, bool is_plural) {
    // The repair has ended every request; a destructor or a thread that polls must see them as
    // done.
    if (phase_now() == PHASE_UNWINDING) {
        failure_handler.go_on_unwinding();
        c->finished = c->need == NEED_ALL ? c->count : MPI_UNDEFINED;
        for (int i = 0; i < c->count && !c->keeps_requests; i++)
            c->handles[i] = MPI_REQUEST_NULL;
        return MPI_SUCCESS;
    }

    if (message_log_mode && (!c->waits || c->need != NEED_ALL))
        complete_by_chance(c);
    else if (call_is_live())
        complete_live(c);
    if (!c->waits && !call_log_poll(c->finished))
        return MPI_SUCCESS;
    call_log_bytes(c->call, (uint64_t)c->count, &c->finished, sizeof c->finished);
    if (c->indices && c->finished > 0)
        call_log_bytes(c->call, 0, c->indices, (size_t)c->finished * sizeof *c->indices);
    int error = MPI_SUCCESS;
    for (int i = 0; i < c->finished; i++) {
        int own_error = finish(c, i);
        if (own_error)
            error = is_plural ? MPI_ERR_IN_STATUS : own_error;
    }
    return error;
}

static void release_statuses(MPI_Status *const *statuses) {
    free(*statuses);
}

// The callbacks of the program's that this runs may complete other requests.
static int complete_several(struct completion *c) {
    enum { FEW = 32 };
    IN_RUNTIME;
    MPI_Status few[FEW];
    bool is_ignored = c->statuses == MPI_STATUSES_IGNORE;
    MPI_Status *many __attribute__((cleanup(release_statuses))) =
        is_ignored && c->count > FEW ? checked_calloc((size_t)c->count, sizeof *many) : NULL;
    if (is_ignored)
        c->statuses = many ? many : few;
    int error = complete_with_statuses(c, true);
    c->statuses = NULL;
    return error;
}

static bool has_started_request(const struct completion *c) {
    for (int i = 0; i < c->count; i++) {
        const struct request *request = request_of(c->handles[i], c->call);
        if (request && request->state != REQUEST_INACTIVE)
            return true;
    }
    return false;
}

static int complete_one(struct completion *c) {
    IN_RUNTIME;
    MPI_Status *wanted = c->statuses,
               status = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    // The empty status has no error.
    if (wanted != MPI_STATUS_IGNORE && phase_now() != PHASE_UNWINDING && !has_started_request(c))
        wanted->MPI_ERROR = MPI_SUCCESS;
    c->statuses = &status;
    int error = complete_with_statuses(c, false);
    if (c->finished)
        call_give_status(wanted, status);
    c->statuses = NULL;
    return error;
}

static int complete_all(const char *call, int count, MPI_Request handles[], int *done,
                        MPI_Status statuses[], bool is_plural) {
    struct completion c = {call, NEED_ALL, !done, count, handles, 0, NULL, statuses, false};
    int error = is_plural ? complete_several(&c) : complete_one(&c);
    if (done)
        *done = c.finished == count;
    return error;
}

static int complete_any(const char *call, int count, MPI_Request handles[], int *index, int *done,
                        MPI_Status *status) {
    *index = MPI_UNDEFINED;
    struct completion c = {call, NEED_ANY, !done, count, handles, 0, index, status, false};
    int error = complete_one(&c);
    if (done)
        *done = c.finished != 0;
    return error;
}

static int complete_some(const char *call, bool waits, int count, MPI_Request handles[],
                         int *finished, int indices[], MPI_Status statuses[]) {
    struct completion c = {call, NEED_SOME, waits, count, handles, 0, indices, statuses, false};
    int error = complete_several(&c);
    *finished = c.finished;
    return error;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    return complete_all(__func__, 1, request, NULL, status, false);
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
    return complete_all(__func__, 1, request, done, status, false);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses) {
    return complete_all(__func__, count, requests, NULL, statuses, true);
}

int MPI_Testall(int count, MPI_Request requests[], int *done, MPI_Status statuses[]) {
    return complete_all(__func__, count, requests, done, statuses, true);
}

int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status) {
    return complete_any(__func__, count, requests, index, NULL, status);
}

int MPI_Testany(int count, MPI_Request requests[], int *index, int *done, MPI_Status *status) {
    return complete_any(__func__, count, requests, index, done, status);
}

int MPI_Waitsome(int count, MPI_Request requests[], int *finished, int indices[],
                 MPI_Status statuses[]) {
    return complete_some(__func__, true, count, requests, finished, indices, statuses);
}

int MPI_Testsome(int count, MPI_Request requests[], int *finished, int indices[],
                 MPI_Status statuses[]) {
    return complete_some(__func__, false, count, requests, finished, indices, statuses);
}

int MPI_Request_get_status(MPI_Request handle, int *done, MPI_Status *status) {
    // Set-up logs know it by this name.
    struct completion c = {"MPI_Test", NEED_ALL, false, 1, &handle, 0, NULL, status, true};
    int error = complete_one(&c);
    *done = c.finished;
    return error;
}

int MPI_Cancel(MPI_Request *handle) {
    IN_RUNTIME;
    struct request *request = phase_now() == PHASE_UNWINDING ? NULL : request_of(*handle, __func__);
    if (request_generalized(request))
        return call_check_local(generalized_cancel(request), __func__);
    logger->forgo("rank %d called %s", job.rank, __func__);
    requests_may_cancel_sends |= request && request->kind == REQUEST_SEND;
    return call_is_live() && request && request->state == REQUEST_ACTIVE && !request->is_unmatched
               ? call_check(PMPI_Cancel(&request->real), request->comm, __func__)
               : MPI_SUCCESS;
}

// Its message must still be counted, and written to the buffer.
static void free_pending(struct request *request) {
    // No call would tell a replay when to write it.
    if (call_is_logged() && (settings.spares || settings.dir))
        report_fatal("MPI_Request_free of a pending receive is not protected outside the loop; "
                     "wait for the request, or cancel it first");
    logger->forgo("rank %d freed a pending receive", job.rank);
    request->is_freed = true;
    static unsigned freed;
    enum { FREES_PER_COLLECTION = 64 };
    if (call_is_live() && ++freed % FREES_PER_COLLECTION == 0)
        requests_collect_freed();
}

int MPI_Request_free(MPI_Request *handle) {
    IN_RUNTIME;
    struct request *request = phase_now() == PHASE_UNWINDING ? NULL : request_of(*handle, __func__);
    int done = true;
    if (request && !request_generalized(request) && request->state != REQUEST_INACTIVE &&
        request->kind == REQUEST_RECEIVE)
        MPI_Request_get_status(*handle, &done, MPI_STATUS_IGNORE);
    *handle = MPI_REQUEST_NULL;
    if (request_generalized(request))
        return generalized_abandon(request);
    if (!done) {
        free_pending(request);
    } else if (request && requests_may_cancel_sends && request->state == REQUEST_ACTIVE &&
               call_is_live()) {
        // Only its status tells whether a message is under way.
        request->is_freed = true;
        requests_collect_freed();
    } else if (request) {
        if (request->state == REQUEST_ACTIVE)
            requests_abandon(request->real, NULL);
        request_close(request);
    }
    return MPI_SUCCESS;
}
