#include "mpi/requests.h"

#include "base/report.h"

#include <stdlib.h>

struct orphan {
    MPI_Request real;
    void *memory;
};

uint64_t requests_message_balance;

static struct request *pending, *unused;
static struct buffer orphans;

// The program may free a datatype while a request still uses it.
static void hold_type(struct request *request) {
    struct output *output = &request->output;
    int integers, addresses, types, combiner;
    if (!call_is_logged() || !output->count || output->types)
        return;
    PMPI_Type_get_envelope(output->type, &integers, &addresses, &types, &combiner);
    request->owns_type = combiner != MPI_COMBINER_NAMED;
    if (request->owns_type)
        PMPI_Type_dup(output->type, &output->type);
}

struct request *request_open(const char *call, const struct comm *comm, struct output output) {
    struct request *request = unused ? unused : checked_calloc(1, sizeof *request);
    unused = request->next;
    *request = (struct request){.real = MPI_REQUEST_NULL,
                                .call = call,
                                .returns_errors = comm->returns_errors,
                                .output = output,
                                .next = pending};
    if (pending)
        pending->previous = request;
    pending = request;
    hold_type(request);
    return request;
}

void request_close(struct request *request) {
    if (request->owns_type)
        PMPI_Type_free(&request->output.type);
    free(request->memory[0]);
    free(request->memory[1]);
    *(request->previous ? &request->previous->next : &pending) = request->next;
    if (request->next)
        request->next->previous = request->previous;
    request->call = NULL;
    request->next = unused;
    unused = request;
}

int request_hand_out(int error, struct request *request, const struct comm *comm,
                     MPI_Request *handle) {
    const char *call = request->call;
    *handle = (MPI_Request)request;
    if (error != MPI_SUCCESS || job.phase == PHASE_UNWINDING) {
        request_close(request);
        *handle = MPI_REQUEST_NULL;
    }
    return call_check(error, comm, call);
}

struct request *request_of(MPI_Request handle, const char *call) {
    struct request *request = (struct request *)handle;
    if (handle == MPI_REQUEST_NULL)
        return NULL;
    if (!request || !request->call)
        report_fatal("%s was given a request that is not active; set unused requests to "
                     "MPI_REQUEST_NULL",
                     call);
    return request;
}

static void collect_orphans(void) {
    size_t left = 0;
    BUFFER_EACH(&orphans, struct orphan, orphan) {
        int done = 0;
        if (PMPI_Test(&orphan->real, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done)
            free(orphan->memory);
        else
            *BUFFER_AT(&orphans, struct orphan, left++) = *orphan;
    }
    orphans.size = left * sizeof(struct orphan);
}

void requests_abandon(MPI_Request real, void *memory) {
    static size_t next_collection;
    if (orphans.size >= next_collection) {
        collect_orphans();
        next_collection = 2 * orphans.size;
    }
    BUFFER_PUSH(&orphans, struct orphan, real, memory);
}

const char *requests_pending(void) {
    return pending ? pending->call : NULL;
}

// A receive that has matched goes on writing after a revoke.
void requests_drain(void) {
    while (pending) {
        PMPI_Wait(&pending->real, MPI_STATUS_IGNORE);
        request_close(pending);
    }
    BUFFER_EACH(&orphans, struct orphan, orphan) {
        PMPI_Wait(&orphan->real, MPI_STATUS_IGNORE);
        free(orphan->memory);
    }
    orphans.size = 0;
}
