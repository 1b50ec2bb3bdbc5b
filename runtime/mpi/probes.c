// Probes. A matched probe receives its message at once, so the handle points into the saved heap.
#include "mpi/hooks.h"
#include "mpi/transit.h"
#include "state/heap.h"

// `found` is null for a probe that waits, and `message` for one that does not match.
static int probe_once(struct comm *comm, int from, int tag, int *found, struct message **message,
                      MPI_Status *status) {
    struct message **early = transit_find(comm, from, tag);
    if (early) {
        *status = (*early)->status;
        if (message)
            *message = transit_unlink(early);
        return MPI_SUCCESS;
    }
    MPI_Comm real = comm_real(comm);
    if (!message || from == MPI_PROC_NULL) {
        int error = found ? PMPI_Iprobe(from, tag, real, found, status)
                          : PMPI_Probe(from, tag, real, status);
        if (message_log_mode && !error && (!found || *found))
            logger->probe(comm, tag, status);
        return error;
    }
    MPI_Message matched;
    int error = found ? PMPI_Improbe(from, tag, real, found, &matched, status)
                      : PMPI_Mprobe(from, tag, real, &matched, status);
    return error || (found && !*found) ? error : transit_take(comm, tag, &matched, status, message);
}

// Threads poll in turns.
static int probe_live(struct comm *comm, int from, int tag, int *found, struct message **message,
                      MPI_Status *status) {
    if (found || !mpi_lock_is_used)
        return probe_once(comm, from, tag, found, message, status);
    for (;; mpi_lock_yield()) {
        int has_come = true, error = probe_once(comm, from, tag, &has_come, message, status);
        if (error || has_come)
            return error;
    }
}

// The same, with the outcome recorded, or as it was the first time.
static int probe_by_chance(struct comm *comm, int from, int tag, int *found,
                           struct message **message, MPI_Status *status) {
    bool is_choice = found || from == MPI_ANY_SOURCE;
    uint64_t signature = hash_mix(comm->id, (uint64_t)from << 32 | (uint32_t)tag);
    struct outcome outcome;
    if (is_choice && logger->recall_outcome(signature, &outcome)) {
        if (found)
            *found = outcome.count;
        return outcome.count ? probe_live(comm, *outcome.values, tag, NULL, message, status)
                             : MPI_SUCCESS;
    }
    int error;
    do {
        if (found)
            *found = true;
        // A failure may come to light just after a message has been taken.
        error =
            message && *message ? MPI_SUCCESS : probe_live(comm, from, tag, found, message, status);
    } while (call_is_interrupted(error));
    if (is_choice && !error)
        logger->note_outcome(signature, (struct outcome){!found || *found, 1, &status->MPI_SOURCE});
    return error;
}

static int probe(const char *call, int from, int tag, MPI_Comm handle, int *found,
                 MPI_Message *matched, MPI_Status *wanted) {
    IN_RUNTIME;
    MPI_Status status = {0};
    struct comm *comm = COMM_OR_RAISE(handle, call);
    struct message *message = NULL;
    if (found)
        *found = phase_now() != PHASE_UNWINDING;
    int error = call_is_live() ? (message_log_mode ? probe_by_chance : probe_live)(
                                     comm, from, tag, found, matched ? &message : NULL, &status)
                               : MPI_SUCCESS;
    error = call_result(error, call);
    if (call_check(error, comm, call) != MPI_SUCCESS ||
        (found && !(*found = call_log_poll(*found))))
        return error;
    call_log_bytes(call, hash_mix(comm->id, (uint64_t)from << 32 | (uint32_t)tag), &status,
                   sizeof status);
    call_give_status(wanted, status);
    if (matched && from == MPI_PROC_NULL) {
        *matched = MPI_MESSAGE_NO_PROC;
    } else if (matched) {
        // A replay gets the data from the log when it receives the message.
        *matched = handle_for(message ? message : transit_make(comm, 0));
        comm_hold(comm);
    }
    return error;
}

int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status *status) {
    return probe(__func__, from, tag, comm, NULL, NULL, status);
}

int MPI_Iprobe(int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
    return probe(__func__, from, tag, comm, found, NULL, status);
}

int MPI_Mprobe(int from, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    return probe(__func__, from, tag, comm, NULL, message, status);
}

int MPI_Improbe(int from, int tag, MPI_Comm comm, int *found, MPI_Message *message,
                MPI_Status *status) {
    return probe(__func__, from, tag, comm, found, message, status);
}

int MPI_Imrecv(void *data, int count, MPI_Datatype type, MPI_Message *handle, MPI_Request *out) {
    IN_RUNTIME;
    struct message *message = handle_is_own(*handle) ? handle_object(*handle) : NULL;
    *handle = MPI_MESSAGE_NULL;
    if (!message)
        return MPI_Irecv(data, count, type, MPI_PROC_NULL, 0, MPI_COMM_SELF, out);
    struct request *request =
        request_open(__func__, REQUEST_RECEIVE, message->comm, output_of(data, count, type), false);
    comm_release(message->comm);
    request_activate(request);
    request->state = REQUEST_DONE;
    if (call_is_live())
        request->status.MPI_ERROR = transit_deliver(message, request->data, &request->status);
    else
        heap_free(message);
    return request_hand_out(MPI_SUCCESS, request, out);
}

int MPI_Mrecv(void *data, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
    MPI_Request request;
    int error = MPI_Imrecv(data, count, type, message, &request);
    return error ? error : MPI_Wait(&request, status);
}
