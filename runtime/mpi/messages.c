#include "mpi/messages.h"

#include "mpi/datatypes.h"
#include "mpi/requests.h"
#include "state/globals.h"

#include <string.h>

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int starting_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

// MPI never gets this buffer, since a restore would overwrite its bookkeeping there.
static void *attached_buffer;
static int attached_size;

void messages_start(void) {
    globals_add((struct global){"the buffer of MPI_Buffer_attach",
                                {(char *)&attached_buffer, sizeof attached_buffer},
                                type_pointer});
    GLOBALS_ADD_OWN(attached_size);
}

static uint64_t envelope(const struct comm *comm, int peer, int tag, int count) {
    return hash_mix(hash_mix(comm->id, (uint64_t)peer << 32 | (uint32_t)tag), (uint64_t)count);
}

static void note_send(const char *call, const struct comm *comm, int to, int tag, int count) {
    requests_message_balance += to != MPI_PROC_NULL;
    if (call_is_logged())
        call_log_bytes(call, envelope(comm, to, tag, count), NULL, 0);
}

static void note_receive(const char *call, const struct comm *comm, int from, int tag,
                         struct output output, MPI_Status *status) {
    requests_message_balance -= from != MPI_PROC_NULL;
    if (call_is_logged())
        call_log_message(call, envelope(comm, from, tag, output.count), output, status);
}

static int send_buffered(const void *data, int count, MPI_Datatype type, int to, int tag,
                         MPI_Comm comm) {
    int size, position = 0;
    int error = PMPI_Pack_size(count, type, comm, &size);
    if (error != MPI_SUCCESS)
        return error;
    void *copy = checked_calloc(1, (size_t)size);
    MPI_Request request = MPI_REQUEST_NULL;
    error = PMPI_Pack(data, count, type, copy, size, &position, comm);
    if (error == MPI_SUCCESS)
        error = PMPI_Isend(copy, position, MPI_PACKED, to, tag, comm, &request);
    requests_abandon(request, copy);
    return error;
}

static int start_buffered(const void *data, int count, MPI_Datatype type, int to, int tag,
                          MPI_Comm comm, MPI_Request *request) {
    int error = send_buffered(data, count, type, to, tag, comm);
    return error ? error : PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, tag, comm, request);
}

static int send_now(const char *call, blocking_send *real, const void *data, int count,
                    MPI_Datatype type, int to, int tag, MPI_Comm handle) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, call);
    int error = call_is_live() ? real(data, count, real_type(type), to, tag, comm_real(comm)) : 0;
    if (call_check(error, comm, call) == MPI_SUCCESS)
        note_send(call, comm, to, tag, count);
    return error;
}

static int send_later(const char *call, starting_send *real, const void *data, int count,
                      MPI_Datatype type, int to, int tag, MPI_Comm handle, MPI_Request *out) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, call);
    struct request *request = request_open(call, comm, (struct output){0});
    int error = call_is_live()
                    ? real(data, count, real_type(type), to, tag, comm_real(comm), &request->real)
                    : MPI_SUCCESS;
    if (request_hand_out(error, request, comm, out) == MPI_SUCCESS)
        note_send(call, comm, to, tag, count);
    return error;
}

#define SEND(name, blocking, starting_name, starting)                                              \
    int name(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {     \
        return send_now(__func__, blocking, data, count, type, to, tag, comm);                     \
    }                                                                                              \
    int starting_name(const void *data, int count, MPI_Datatype type, int to, int tag,             \
                      MPI_Comm comm, MPI_Request *request) {                                       \
        return send_later(__func__, starting, data, count, type, to, tag, comm, request);          \
    }

SEND(MPI_Send, PMPI_Send, MPI_Isend, PMPI_Isend)
SEND(MPI_Ssend, PMPI_Ssend, MPI_Issend, PMPI_Issend)
SEND(MPI_Rsend, PMPI_Rsend, MPI_Irsend, PMPI_Irsend)
SEND(MPI_Bsend, send_buffered, MPI_Ibsend, start_buffered)

int MPI_Buffer_attach(void *buffer, int size) {
    attached_buffer = buffer;
    attached_size = size;
    return MPI_SUCCESS;
}

int MPI_Buffer_detach(void *buffer, int *size) {
    memcpy(buffer, (void *)&attached_buffer, sizeof attached_buffer);
    *size = attached_size;
    return MPI_Buffer_attach(NULL, 0);
}

#define STATUS_OR_OWN(status) ((status) == MPI_STATUS_IGNORE ? &(MPI_Status){0} : (status))

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm handle,
             MPI_Status *wanted) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, __func__);
    MPI_Status *status = STATUS_OR_OWN(wanted);
    struct output output = {.buffer = data, .count = count, .type = real_type(type)};
    int error = call_is_live()
                    ? PMPI_Recv(data, count, output.type, from, tag, comm_real(comm), status)
                    : 0;
    call_check(error, comm, __func__);
    note_receive(__func__, comm, from, tag, output, status);
    return error;
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm handle,
              MPI_Request *out) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, __func__);
    struct output output = {.buffer = data, .count = count, .type = real_type(type)};
    struct request *request = request_open(__func__, comm, output);
    request->receives = true;
    if (call_is_logged())
        call_log_bytes(__func__, envelope(comm, from, tag, count), NULL, 0);
    int error = call_is_live() ? PMPI_Irecv(data, count, output.type, from, tag, comm_real(comm),
                                            &request->real)
                               : MPI_SUCCESS;
    return request_hand_out(error, request, comm, out);
}

// Made of two calls, so that a repair can wait for the receive when the send has failed.
static int exchange(const char *call, const void *out, int out_count, MPI_Datatype out_type, int to,
                    int out_tag, struct output in, int from, int in_tag, const struct comm *comm,
                    MPI_Status *status) {
    int error = MPI_SUCCESS;
    if (call_is_live()) {
        MPI_Comm real = comm_real(comm);
        struct request *receive = request_open(call, comm, (struct output){0});
        error = PMPI_Irecv(in.buffer, in.count, in.type, from, in_tag, real, &receive->real);
        if (error == MPI_SUCCESS)
            error = PMPI_Send(out, out_count, out_type, to, out_tag, real);
        if (error == MPI_SUCCESS)
            error = PMPI_Wait(&receive->real, status);
        call_check(error, comm, call);
        request_close(receive);
    }
    note_send(call, comm, to, out_tag, out_count);
    note_receive(call, comm, from, in_tag, in, status);
    return error;
}

int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag,
                 void *in, int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
                 MPI_Status *status) {
    IN_RUNTIME;
    struct output output = {.buffer = in, .count = in_count, .type = real_type(in_type)};
    return exchange(__func__, out, out_count, real_type(out_type), to, out_tag, output, from,
                    in_tag, comm_of(comm, __func__), STATUS_OR_OWN(status));
}

int MPI_Sendrecv_replace(void *data, int count, MPI_Datatype type, int to, int out_tag, int from,
                         int in_tag, MPI_Comm comm, MPI_Status *status) {
    IN_RUNTIME;
    static struct buffer copy;
    struct output output = {.buffer = data, .count = count, .type = real_type(type)};
    int size, used = 0;
    call_check(PMPI_Pack_size(count, output.type, MPI_COMM_SELF, &size), NULL, __func__);
    copy.size = 0;
    PMPI_Pack(data, count, output.type, buffer_extend(&copy, (size_t)size), size, &used,
              MPI_COMM_SELF);
    return exchange(__func__, copy.data, used, MPI_PACKED, to, out_tag, output, from, in_tag,
                    comm_of(comm, __func__), STATUS_OR_OWN(status));
}

static int probe(const char *call, int from, int tag, MPI_Comm handle, int *found,
                 MPI_Status *status) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, call);
    int error = MPI_SUCCESS, there = job.phase != PHASE_UNWINDING;
    if (call_is_live())
        error = found ? PMPI_Iprobe(from, tag, comm_real(comm), &there, status)
                      : PMPI_Probe(from, tag, comm_real(comm), status);
    call_check(error, comm, call);
    call_log_bytes(call, envelope(comm, from, tag, 0), &there, sizeof there);
    if (there)
        call_log_bytes(call, 0, status, sizeof *status);
    if (found)
        *found = there;
    return error;
}

int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status *status) {
    return probe(__func__, from, tag, comm, NULL, STATUS_OR_OWN(status));
}

int MPI_Iprobe(int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
    return probe(__func__, from, tag, comm, found, STATUS_OR_OWN(status));
}
