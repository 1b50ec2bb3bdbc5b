#include "mpi/requests.h"

#include "mpi/datatypes.h"
#include "mpi/hooks.h"
#include "mpi/partitioned.h"
#include "mpi/persistent.h"
#include "mpi/synchronous.h"
#include "state/globals.h"
#include "state/heap.h"

#include <stdlib.h>

struct orphan {
    MPI_Request real;
    void *memory;
};

uint64_t requests_message_balance;
bool requests_may_cancel_sends;

static struct {
    struct request *first;
    struct request *last;
} saved;

struct kept_block {
    struct kept_block *next;
    const struct request *request;
    void *block;
};

static struct kept_block *kept_blocks;
static struct buffer orphans;

void requests_start(void) {
    GLOBALS_ADD_OWN("the requests", saved);
    globals_add((struct global){
        "the blocks of requests", {(char *)&kept_blocks, sizeof(void *)}, type_bytes});
}

struct request *request_open(const char *call, enum request_kind kind, struct comm *comm,
                             struct output data, bool is_persistent) {
    // A library may keep a persistent request's handle, which a replay must therefore repeat.
    struct request *request = heap_allocate_for_runtime(
        is_persistent ? HEAP_RUNTIME_ZONE : HEAP_TRAFFIC_ZONE, sizeof *request,
        offsetof(struct request, FIRST_NUMBER(data.type, data.count)));
    request->call = call;
    request->comm = comm_hold(comm);
    request->data = data;
    request->kind = kind;
    request->is_persistent = is_persistent;
    datatype_hold(data.type);
    return request;
}

static void free_memory(struct request *request) {
    for (int i = 0; i < 2; i++) {
        free(request->memory[i]);
        request->memory[i] = NULL;
    }
}

void request_keep(const struct request *request, void *block) {
    struct kept_block *kept =
        heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, sizeof *kept, sizeof *kept);
    *kept = (struct kept_block){kept_blocks, request, block};
    kept_blocks = kept;
}

static void free_kept_blocks(const struct request *request) {
    for (struct kept_block **place = &kept_blocks, *kept; (kept = *place);) {
        if (kept->request != request) {
            place = &kept->next;
            continue;
        }
        *place = kept->next;
        heap_free(kept->block);
        heap_free(kept);
    }
}

void request_close(struct request *request) {
    request_deactivate(request);
    free_kept_blocks(request);
    if (request_partitioned(request))
        partitioned_release(request);
    free_memory(request);
    if (request->kind == REQUEST_OTHER && request->persistent)
        persistent_release(request);
    datatype_release(request->data.type);
    comm_release(request->comm);
    request->call = NULL;
    heap_free(request);
}

void request_activate(struct request *request) {
    request->state = REQUEST_ACTIVE;
    request->real = MPI_REQUEST_NULL;
    request->logged = request->wildcard = 0;
    request->next = NULL;
    request->previous = saved.last;
    *(saved.last ? &saved.last->next : &saved.first) = request;
    saved.last = request;
}

void request_set_done(struct request *request, const MPI_Status *status) {
    int cancelled = false;
    if (request->kind == REQUEST_RECEIVE ||
        (request->kind == REQUEST_SEND && requests_may_cancel_sends))
        PMPI_Test_cancelled(status, &cancelled);
    bool leaves_network = request->kind == REQUEST_RECEIVE ? !cancelled : cancelled;
    requests_message_balance -= leaves_network && request->peer != MPI_PROC_NULL;
    request->status = *status;
    // MPICH 4.0 leaves these unset.
    if (request->kind == REQUEST_RECEIVE && request->peer == MPI_PROC_NULL) {
        request->status.MPI_SOURCE = MPI_PROC_NULL;
        request->status.MPI_TAG = MPI_ANY_TAG;
    }
    request->state = REQUEST_DONE;
    request->real = MPI_REQUEST_NULL;
    if (request->makes_comm && !status->MPI_ERROR)
        comm_attach_real(request->comm, *(MPI_Comm *)request->memory[0]);
    free_memory(request);
    if (message_log_mode)
        logger->done(request);
}

void request_set_sent(struct request *request) {
    request_set_done(request, &(MPI_Status){.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG});
}

void request_deactivate(struct request *request) {
    if (request->state == REQUEST_INACTIVE)
        return;
    request->state = REQUEST_INACTIVE;
    *(request->previous ? &request->previous->next : &saved.first) = request->next;
    *(request->next ? &request->next->previous : &saved.last) = request->previous;
    if (request->is_unmatched)
        synchronous_become_send(request);
}

struct request *requests_first(void) {
    return saved.first;
}

int request_hand_out(int error, struct request *request, MPI_Request *handle) {
    *handle = MPI_REQUEST_NULL;
    if (call_check(error, request->comm, request->call) != MPI_SUCCESS ||
        phase_now() == PHASE_UNWINDING)
        request_close(request);
    else
        *handle = handle_for(request);
    return error;
}

int request_hand_out_done(const char *call, struct comm *comm, const MPI_Status *status,
                          MPI_Request *handle) {
    struct request *request = request_open(call, REQUEST_OTHER, comm, (struct output){0}, false);
    request_activate(request);
    request_set_done(request, status);
    return request_hand_out(MPI_SUCCESS, request, handle);
}

struct request *request_of(MPI_Request handle, const char *call) {
    if (handle == MPI_REQUEST_NULL)
        return NULL;
    struct request *request = handle_is_own(handle) ? handle_object(handle) : NULL;
    if (!request || !request->call)
        report_fatal("%s was given a request that is not active; set unused requests to "
                     "MPI_REQUEST_NULL",
                     call);
    return request;
}

bool request_test(struct request *request) {
    int done = false;
    MPI_Status status = {0};
    int error = PMPI_Test(&request->real, &done, &status);
    // A collective that a death has cut short may report success.
    if ((error != MPI_SUCCESS && team_blames_failure(error)) ||
        (request->kind == REQUEST_OTHER && team_has_news && team_take_news()))
        return false;
    status.MPI_ERROR = error;
    if (done)
        request_set_done(request, &status);
    return true;
}

// The next call that communicates finds a death.
void requests_collect_freed(void) {
    for (struct request *request = saved.first, *next; request; request = next) {
        next = request->next;
        if (!request->is_freed || request_generalized(request))
            continue;
        if (request->state == REQUEST_ACTIVE && request->real != MPI_REQUEST_NULL)
            request_test(request);
        if (request->state == REQUEST_DONE)
            request_close(request);
    }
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

// A receive that has matched goes on writing after a revoke.
void requests_drain(void) {
    for (struct request *request = saved.first; request; request = request->next) {
        MPI_Status status = {0};
        bool is_wanted = request->real != MPI_REQUEST_NULL && request->kind == REQUEST_RECEIVE &&
                         message_log_mode == MESSAGE_LOG_RECORDING;
        if (PMPI_Wait(&request->real, &status) == MPI_SUCCESS && is_wanted)
            request_set_done(request, &status);
        request->real = MPI_REQUEST_NULL;
        free_memory(request);
    }
    BUFFER_EACH(&orphans, struct orphan, orphan) {
        PMPI_Wait(&orphan->real, MPI_STATUS_IGNORE);
        free(orphan->memory);
    }
    orphans.size = 0;
}

void requests_withdraw_real(void) {
    for (struct request *request = saved.first; request; request = request->next) {
        if (request->state != REQUEST_ACTIVE || request->real == MPI_REQUEST_NULL ||
            request->kind == REQUEST_SEND)
            continue;
        if (request->kind == REQUEST_RECEIVE)
            PMPI_Cancel(&request->real);
        PMPI_Wait(&request->real, MPI_STATUS_IGNORE);
    }
}

void requests_forget_real(void) {
    for (struct request *request = saved.first; request; request = request->next) {
        request->real = MPI_REQUEST_NULL;
        request->memory[0] = request->memory[1] = NULL;
    }
}
