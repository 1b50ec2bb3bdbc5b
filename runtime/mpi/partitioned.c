#include "mpi/partitioned.h"

#include "mpi/datatypes.h"
#include "state/globals.h"

#include <limits.h>

// Requests match in the order in which they are made.
struct channel {
    struct channel *next;
    uint64_t key;
    uint64_t requests_made;
};

struct partitioned {
    struct partitioned *next;
    struct comm *comm;
    struct output data;
    bool sends;
    int peer;
    int tag;
    int member; // the peer, as a rank of the job
    int private_tag;
    int partitions;
    int ready;
};

static struct {
    struct channel *channels;
    struct partitioned *first;
    uint64_t sends_made;
} saved;

void partitioned_start(void) {
    GLOBALS_ADD_OWN("the partitioned requests", saved);
}

void partitioned_set_envelope(const struct request *request, MPI_Status *status) {
    status->MPI_SOURCE = request->partitioned->peer;
    status->MPI_TAG = request->partitioned->tag;
}

void partitioned_release(struct request *request) {
    struct partitioned *own = request->partitioned, **place = &saved.first;
    while (*place != own)
        place = &(*place)->next;
    *place = own->next;
    datatype_release(own->data.type);
    comm_release(own->comm);
    heap_free(own);
}

#if HAS_MPI_4_CALLS

static uint64_t count_request(const struct partitioned *own) {
    uint64_t key = hash_mix(
        hash_mix(own->comm->id, (uint64_t)own->member << 32 | (uint32_t)own->tag), own->sends);
    struct channel *channel = saved.channels;
    while (channel && channel->key != key)
        channel = channel->next;
    if (!channel) {
        channel = HEAP_NEW(struct channel, key, 0);
        *channel = (struct channel){saved.channels, key, 0};
        saved.channels = channel;
    }
    return channel->requests_made++;
}

// Both sides work it out alone.
static int choose_tag(const struct partitioned *own) {
    enum { REQUESTS_WITH_ONE_TAG = 1021 };
    int tag = comms_private_tag(PRIVATE_PARTITIONS, (own->comm->id >> 32) +
                                                        (uint64_t)own->tag * REQUESTS_WITH_ONE_TAG +
                                                        count_request(own));
    for (const struct partitioned *other = saved.first; other; other = other->next)
        if (other->member == own->member && other->sends == own->sends &&
            other->private_tag == tag && own->member != MPI_PROC_NULL)
            report_fatal("Resil cannot tell apart two partitioned requests between ranks %d and "
                         "%d, with the tags %d "
                         "and %d; give one another tag",
                         job.rank, own->member, other->tag, own->tag);
    return tag;
}

static int open_request(const char *call, struct partitioned given, MPI_Count count,
                        MPI_Comm handle, MPI_Request *made) {
    IN_RUNTIME;
    struct comm *comm = given.comm = COMM_OR_RAISE(handle, call);
    int error = given.partitions < 0                   ? MPI_ERR_ARG
                : count < 0                            ? MPI_ERR_COUNT
                : given.data.type == MPI_DATATYPE_NULL ? MPI_ERR_TYPE
                : given.tag < 0                        ? MPI_ERR_TAG
                : given.peer != MPI_PROC_NULL && (given.peer < 0 || given.peer >= comm_peers(comm))
                    ? MPI_ERR_RANK
                    : MPI_SUCCESS;
    if (error)
        return call_raise(error, comm, call);
    MPI_Count size;
    PMPI_Type_size_x(real_type(given.data.type), &size);
    if (given.partitions && count > INT_MAX / given.partitions / (size ? size : 1))
        report_fatal("%s was given over 2 GB, which is Resil's limit for a partitioned message; "
                     "use several requests",
                     call);
    given.data.count = (int)(count * given.partitions);
    given.member = given.peer == MPI_PROC_NULL ? given.peer : comm_member(comm, given.peer);
    given.private_tag = choose_tag(&given);

    MPI_Comm private = comm_handle(comms_private());
    if (given.sends && given.partitions)
        MPI_Recv_init(NULL, 0, MPI_BYTE, job.rank,
                      comms_private_tag(PRIVATE_READINESS, saved.sends_made++), private, made);
    else
        MPI_Recv_init(given.data.buffer, given.data.count, given.data.type,
                      given.partitions ? given.member : MPI_PROC_NULL, given.private_tag, private,
                      made);
    if (*made == MPI_REQUEST_NULL)
        return MPI_SUCCESS;
    struct partitioned *own = HEAP_NEW(struct partitioned, FIRST_NUMBER(data.type, data.count), 0);
    *own = given;
    own->next = saved.first;
    request_of(*made, call)->partitioned = saved.first = own;
    datatype_hold(given.data.type);
    comm_hold(comm);
    return MPI_SUCCESS;
}

#define PARTITIONED(name, Data, is_send)                                                           \
    int name(Data data, int partitions, MPI_Count count, MPI_Datatype type, int peer, int tag,     \
             MPI_Comm comm, MPI_Info hints, MPI_Request *made) {                                   \
        (void)hints;                                                                               \
        return open_request(__func__,                                                              \
                            (struct partitioned){.data = output_of((void *)data, 0, type),         \
                                                 .sends = (is_send),                               \
                                                 .peer = peer,                                     \
                                                 .tag = tag,                                       \
                                                 .partitions = partitions},                        \
                            count, comm, made);                                                    \
    }

PARTITIONED(MPI_Psend_init, const void *, true)
PARTITIONED(MPI_Precv_init, void *, false)

// `listed` is null for a range.
static int mark_ready(const char *call, MPI_Request handle, int first, int count,
                      const int *listed) {
    IN_RUNTIME;
    if (phase_now() == PHASE_UNWINDING)
        return MPI_SUCCESS;
    const struct request *request = request_of(handle, call);
    struct partitioned *own = request_partitioned(request);
    if (!own || !own->sends || request->state == REQUEST_INACTIVE)
        return call_raise(MPI_ERR_REQUEST, own ? own->comm : NULL, call);
    for (int i = 0; i < count; i++)
        if ((unsigned)(listed ? listed[i] : first + i) >= (unsigned)own->partitions)
            return call_raise(MPI_ERR_ARG, own->comm, call);
    if (count <= 0 || (own->ready += count) < own->partitions)
        return MPI_SUCCESS;
    own->ready = 0;
    MPI_Comm private = comm_handle(request->comm);
    MPI_Bsend(own->data.buffer, own->data.count, own->data.type, own->member, own->private_tag,
              private);
    return MPI_Bsend(NULL, 0, MPI_BYTE, job.rank, request->tag, private);
}

int MPI_Pready(int partition, MPI_Request request) {
    return mark_ready(__func__, request, partition, 1, NULL);
}

int MPI_Pready_range(int first, int last, MPI_Request request) {
    return mark_ready(__func__, request, first, last - first + 1, NULL);
}

int MPI_Pready_list(int count, listed_partition partitions[], MPI_Request request) {
    return mark_ready(__func__, request, 0, count, partitions);
}

int MPI_Parrived(MPI_Request request, int partition, int *has_arrived) {
    (void)partition;
    return MPI_Request_get_status(request, has_arrived, MPI_STATUS_IGNORE);
}

#endif
