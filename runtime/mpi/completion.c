// The waits and the tests.
#include "base/report.h"
#include "mpi/requests.h"
#include "recover/team.h"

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
};

static void *scratch(struct buffer *buffer, int count, size_t size) {
    buffer->size = 0;
    return buffer_extend(buffer, (size_t)(count > 0 ? count : 1) * size);
}

static int call_real(struct completion *c, MPI_Request *reals) {
    int done = true, error;
    if (c->need == NEED_SOME)
        return (c->waits ? PMPI_Waitsome : PMPI_Testsome)(c->count, reals, &c->finished, c->indices,
                                                          c->statuses);
    if (c->need == NEED_ANY) {
        error = c->waits ? PMPI_Waitany(c->count, reals, c->indices, c->statuses)
                         : PMPI_Testany(c->count, reals, c->indices, &done, c->statuses);
        c->finished = done && *c->indices == MPI_UNDEFINED ? MPI_UNDEFINED : done;
    } else if (c->count == 1) {
        error = c->waits ? PMPI_Wait(reals, c->statuses) : PMPI_Test(reals, &done, c->statuses);
        c->finished = done;
    } else {
        error = c->waits ? PMPI_Waitall(c->count, reals, c->statuses)
                         : PMPI_Testall(c->count, reals, &done, c->statuses);
        c->finished = done ? c->count : 0;
    }
    return error;
}

// Prefers an error that shows a death.
static int cause_in_statuses(const struct completion *c) {
    int cause = MPI_ERR_IN_STATUS;
    for (int i = 0; i < c->finished; i++) {
        int error = c->statuses[i].MPI_ERROR;
        if (error != MPI_SUCCESS && error != MPI_ERR_PENDING &&
            (cause == MPI_ERR_IN_STATUS || team_blames_failure(error)))
            cause = error;
    }
    return cause;
}

static int complete_live(struct completion *c) {
    static struct buffer storage;
    MPI_Request *reals = scratch(&storage, c->count, sizeof(MPI_Request));
    struct comm manners = {.returns_errors = true};
    for (int i = 0; i < c->count; i++) {
        const struct request *request = request_of(c->handles[i], c->call);
        reals[i] = request ? request->real : MPI_REQUEST_NULL;
        manners.returns_errors &= !request || request->returns_errors;
    }
    int error = call_real(c, reals);
    for (int i = 0; i < c->count; i++)
        if (c->handles[i] != MPI_REQUEST_NULL)
            ((struct request *)c->handles[i])->real = reals[i];
    call_check(error == MPI_ERR_IN_STATUS ? cause_in_statuses(c) : error, &manners, c->call);
    return error;
}

static void finish(struct completion *c, MPI_Request *handle, MPI_Status *status) {
    struct request *request = request_of(*handle, c->call);
    if (request && request->receives) {
        call_log_message(request->call, 0, request->output, status);
        int cancelled;
        PMPI_Test_cancelled(status, &cancelled);
        requests_message_balance -= !cancelled && status->MPI_SOURCE != MPI_PROC_NULL;
    } else {
        call_log_bytes(c->call, 0, status, sizeof *status);
        if (request)
            call_log_output(request->call, 0, request->output);
    }
    // After an error, MPI leaves some requests active.
    if (request && request->real == MPI_REQUEST_NULL) {
        request_close(request);
        *handle = MPI_REQUEST_NULL;
    }
}

// The repair has ended every request; a destructor that polls must see them as done.
static void pretend_done(struct completion *c) {
    for (int i = 0; i < c->count; i++)
        c->handles[i] = MPI_REQUEST_NULL;
    c->finished = c->need == NEED_ALL ? c->count : MPI_UNDEFINED;
}

static int complete(struct completion *c) {
    IN_RUNTIME;
    static struct buffer storage;
    if (job.phase == PHASE_UNWINDING) {
        pretend_done(c);
        return MPI_SUCCESS;
    }
    if (c->statuses == MPI_STATUSES_IGNORE)
        c->statuses = scratch(&storage, c->count, sizeof *c->statuses);
    int error = call_is_live() ? complete_live(c) : MPI_SUCCESS;
    call_log_bytes(c->call, (uint64_t)c->count, &c->finished, sizeof c->finished);
    if (c->finished == MPI_UNDEFINED)
        return error;
    if (c->indices && c->finished)
        call_log_bytes(c->call, 0, c->indices, (size_t)c->finished * sizeof *c->indices);
    for (int i = 0; i < c->finished; i++)
        finish(c, &c->handles[c->indices ? c->indices[i] : i], &c->statuses[i]);
    return error;
}

static int complete_all(const char *call, int count, MPI_Request handles[], int *done,
                        MPI_Status statuses[]) {
    struct completion c = {call, NEED_ALL, !done, count, handles, 0, NULL, statuses};
    int error = complete(&c);
    if (done)
        *done = c.finished == count;
    return error;
}

static int complete_any(const char *call, int count, MPI_Request handles[], int *index, int *done,
                        MPI_Status *status) {
    *index = MPI_UNDEFINED;
    struct completion c = {call, NEED_ANY, !done, count, handles, 0, index, status};
    int error = complete(&c);
    if (done)
        *done = c.finished != 0;
    return error;
}

// NOLINTNEXTLINE(readability-non-const-parameter): `indices` is written through the struct
static int complete_some(const char *call, bool waits, int count, MPI_Request handles[],
                         int *finished, int indices[], MPI_Status statuses[]) {
    struct completion c = {call, NEED_SOME, waits, count, handles, 0, indices, statuses};
    int error = complete(&c);
    *finished = c.finished;
    return error;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    return complete_all(__func__, 1, request, NULL, status);
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
    return complete_all(__func__, 1, request, done, status);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses) {
    return complete_all(__func__, count, requests, NULL, statuses);
}

int MPI_Testall(int count, MPI_Request requests[], int *done, MPI_Status statuses[]) {
    return complete_all(__func__, count, requests, done, statuses);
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

int MPI_Cancel(MPI_Request *handle) {
    IN_RUNTIME;
    struct request *request = call_is_live() ? request_of(*handle, __func__) : NULL;
    return request ? call_check(PMPI_Cancel(&request->real), NULL, __func__) : MPI_SUCCESS;
}

int MPI_Request_free(MPI_Request *handle) {
    IN_RUNTIME;
    struct request *request = job.phase == PHASE_UNWINDING ? NULL : request_of(*handle, __func__);
    if (request && request->receives)
        report_fatal("MPI_Request_free of a receive is not yet protected; wait for the request");
    if (request && call_is_live())
        requests_abandon(request->real, NULL);
    if (request)
        request_close(request);
    *handle = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}
