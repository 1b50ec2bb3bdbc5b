#include "mpi/transit.h"

#include "mpi/datatypes.h"
#include "mpi/hooks.h"
#include "mpi/synchronous.h"
#include "state/heap.h"
#include "ulfm/team.h"

#include <limits.h>

struct message **transit_search(struct comm *comm, int from, int tag) {
    for (struct message **place = &comm->early; *place; place = &(*place)->next) {
        const MPI_Status *status = &(*place)->status;
        if ((from == MPI_ANY_SOURCE || from == status->MPI_SOURCE) &&
            (tag == MPI_ANY_TAG || tag == status->MPI_TAG))
            return place;
    }
    return NULL;
}

struct message *transit_unlink(struct message **place) {
    struct message *message = *place;
    *place = message->next;
    return message;
}

struct message *transit_make(struct comm *comm, int size) {
    struct message *message = heap_allocate_for_runtime(
        HEAP_TRAFFIC_ZONE, sizeof *message + (size_t)size, offsetof(struct message, status));
    message->comm = comm;
    message->size = size;
    return message;
}

int transit_take(struct comm *comm, int tag, MPI_Message *real, const MPI_Status *status,
                 struct message **taken) {
    MPI_Count size;
    PMPI_Get_elements_x(status, MPI_BYTE, &size);
    if (size > INT_MAX)
        report_fatal("a message of %lld bytes is probed for, or crosses the head of the loop, and "
                     "Resil's limit for those is 2 GB; send it in parts",
                     (long long)size);
    struct message *message = transit_make(comm, (int)size);
    message->status = *status;
    int error = PMPI_Mrecv(message->bytes, message->size, MPI_PACKED, real, MPI_STATUS_IGNORE);
    if (error != MPI_SUCCESS) {
        heap_free(message);
        return error;
    }
    *taken = message;
    requests_message_balance--;
    if (message_log_mode) {
        logger->probe(comm, tag, status);
        logger->take(message);
    }
    return MPI_SUCCESS;
}

// Unlike MPI_Unpack, a message to itself handles partial elements and truncation.
int transit_deliver(struct message *message, struct output to, MPI_Status *status) {
    int error = PMPI_Sendrecv(message->bytes, message->size, MPI_PACKED, 0, 0, to.buffer, to.count,
                              real_type(to.type), 0, 0, MPI_COMM_SELF, status);
    status->MPI_SOURCE = message->status.MPI_SOURCE;
    status->MPI_TAG = message->status.MPI_TAG;
    synchronous_note_match(message);
    heap_free(message);
    return error;
}

int transit_post(struct request *receive) {
    struct output to = receive->data;
    int from = message_log_mode ? logger->choose_source(receive) : receive->peer;
    struct message **early = transit_find(receive->comm, from, receive->tag);
    if (!early && message_log_mode)
        logger->post(receive);
    if (!early)
        return PMPI_Irecv(to.buffer, to.count, real_type(to.type), from, receive->tag,
                          comm_real(receive->comm), &receive->real);
    receive->state = REQUEST_DONE;
    receive->status.MPI_ERROR = transit_deliver(transit_unlink(early), to, &receive->status);
    if (message_log_mode)
        logger->done(receive);
    return MPI_SUCCESS;
}

uint64_t transit_unfinished(void) {
    uint64_t count = 0;
    for (const struct request *request = requests_first(); request; request = request->next)
        count += request->state == REQUEST_ACTIVE && request->kind != REQUEST_RECEIVE;
    return count;
}

static bool test_requests(void) {
    for (struct request *request = requests_first(); request; request = request->next)
        if (request->state == REQUEST_ACTIVE && !request_test(request))
            return false;
    requests_collect_freed();
    return true;
}

static bool take_arrivals(struct comm *comm) {
    struct message **end = &comm->early;
    for (;;) {
        int found;
        MPI_Message real;
        MPI_Status status;
        if (PMPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_real(comm), &found, &real, &status) !=
            MPI_SUCCESS)
            return false;
        if (!found)
            return true;
        while (*end)
            end = &(*end)->next;
        if (transit_take(comm, MPI_ANY_TAG, &real, &status, end) != MPI_SUCCESS)
            return false;
    }
}

bool transit_progress(void) {
    bool alive = test_requests();
    for (struct comm *comm = comms_first(); alive && comm; comm = comm->next)
        alive = comm_real(comm) == MPI_COMM_NULL || take_arrivals(comm);
    return alive;
}

bool transit_resume(void) {
    requests_message_balance = 0;
    for (struct request *request = requests_first(); request; request = request->next)
        if (request->state == REQUEST_ACTIVE && transit_post(request) != MPI_SUCCESS)
            return false;
    return true;
}
