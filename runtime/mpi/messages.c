#include "mpi/messages.h"

#include "mpi/datatypes.h"
#include "mpi/hooks.h"
#include "mpi/persistent.h"
#include "mpi/synchronous.h"
#include "mpi/transit.h"
#include "state/globals.h"

#include <string.h>

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);

// MPI never gets this buffer, since a restore would overwrite its bookkeeping there.
static void *attached_buffer;
static int attached_size;

void messages_start(void) {
    globals_add((struct global){"the buffer of MPI_Buffer_attach",
                                {(char *)&attached_buffer, sizeof attached_buffer},
                                type_pointer});
    GLOBALS_ADD_OWN("the size of MPI_Buffer_attach", attached_size);
}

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

static uint64_t envelope(const struct comm *comm, int peer, int tag, int count) {
    return hash_mix(hash_mix(comm->id, (uint64_t)peer << 32 | (uint32_t)tag), (uint64_t)count);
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

static int count_start(struct request *request, int error) {
    error = call_check_start(error);
    if (error || request->kind == REQUEST_RECEIVE || request->peer == MPI_PROC_NULL)
        return error;
    requests_message_balance++;
    if (request->send == PMPI_Issend)
        synchronous_note_start(request);
    else
        synchronous_note_other(request->comm, request->peer, request->tag);
    return MPI_SUCCESS;
}

static int start_live(struct request *request) {
    struct output data = request->data;
    int error = MPI_SUCCESS;
    if (request->kind == REQUEST_RECEIVE)
        error = transit_post(request);
    else if (message_log_mode && !logger->send(request))
        request_set_sent(request);
    else
        error = request->send(data.buffer, data.count, real_type(data.type), request->peer,
                              request->tag, comm_real(request->comm), &request->real);
    return count_start(request, error);
}

// The envelope comes last in the log, so that the error of a later call is not taken for this
// one's.
static int start(struct request *request) {
    request_activate(request);
    int error = call_result(call_is_live() ? start_live(request) : MPI_SUCCESS, request->call);
    if (call_is_logged())
        call_log_bytes(request->call,
                       envelope(request->comm, request->peer, request->tag, request->data.count),
                       NULL, 0);
    return error;
}

// `send` is null for a receive.
static struct request *open_request(const char *call, starting_send *send, bool is_persistent,
                                    struct output data, int peer, int tag, struct comm *comm) {
    struct request *request =
        request_open(call, send ? REQUEST_SEND : REQUEST_RECEIVE, comm, data, is_persistent);
    request->send = send;
    request->peer = peer;
    request->tag = tag;
    return request;
}

static int make_request(const char *call, starting_send *send, bool is_persistent,
                        struct output data, int peer, int tag, MPI_Comm comm, MPI_Request *out) {
    IN_RUNTIME;
    struct request *request =
        open_request(call, send, is_persistent, data, peer, tag, COMM_OR_RAISE(comm, call));
    return request_hand_out(is_persistent ? MPI_SUCCESS : start(request), request, out);
}

// Local recovery can take up a request again, and a thread can give way while it waits for one. An
// ordinary call is quicker without, so it is logged when it is over.
static bool blocks_by_request(bool is_ordinary) {
    return (mpi_lock_is_used && call_is_live()) ||
           (message_log_mode && !(is_ordinary && message_log_mode == MESSAGE_LOG_RECORDING));
}

// Closes the request.
static int await_started(struct request *request, int error, MPI_Status *status) {
    if (error == MPI_SUCCESS) {
        request_wait(request);
        *status = request->status;
        error = status->MPI_ERROR;
    }
    request_close(request);
    return error;
}

static int transfer(struct request *request, MPI_Status *status) {
    request_activate(request);
    return await_started(request, start_live(request), status);
}

// A blocking call that has failed goes into the log as a request that has failed to start.
static int take_up(struct request *request, int error, MPI_Status *status) {
    request_activate(request);
    if (request->kind == REQUEST_SEND)
        logger->send(request);
    else
        logger->post(request);
    return await_started(request, count_start(request, error), status);
}

static int send_directly(const char *call, blocking_send *real, const struct output *data, int to,
                         int tag, struct comm *comm) {
    bool is_logged = message_log_mode && to != MPI_PROC_NULL;
    if (is_logged)
        logger->prepare_send();
    int error = call_is_live() ? real(data->buffer, data->count, real_type(data->type), to, tag,
                                      comm_real(comm))
                               : MPI_SUCCESS;
    if (is_logged && error)
        return take_up(open_request(call, PMPI_Isend, false, *data, to, tag, comm), error,
                       &(MPI_Status){0});
    if (is_logged)
        logger->sent(comm, data, to, tag);
    requests_message_balance += error == MPI_SUCCESS && to != MPI_PROC_NULL;
    if (error == MPI_SUCCESS)
        synchronous_note_other(comm, to, tag);
    return call_check_start(error);
}

static int send_now(const char *call, blocking_send *real, starting_send *starting,
                    const void *buffer, int count, MPI_Datatype type, int to, int tag,
                    MPI_Comm handle) {
    IN_RUNTIME;
    struct comm *comm = COMM_OR_RAISE(handle, call);
    const struct output data = output_of((void *)buffer, count, type);
    int error =
        blocks_by_request(starting == PMPI_Isend) && to != MPI_PROC_NULL
            ? transfer(open_request(call, starting, false, data, to, tag, comm), &(MPI_Status){0})
            : send_directly(call, real, &data, to, tag, comm);
    error = call_check(call_result(error, call), comm, call);
    if (call_is_logged())
        call_log_bytes(call, envelope(comm, to, tag, count), NULL, 0);
    return error;
}

#define REQUEST(name, Data, send, is_persistent)                                                   \
    int name(Data data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,            \
             MPI_Request *request) {                                                               \
        return make_request(__func__, send, is_persistent, output_of((void *)data, count, type),   \
                            peer, tag, comm, request);                                             \
    }

#define SEND(name, blocking, starting_name, starting)                                              \
    int name(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {     \
        return send_now(__func__, blocking, starting, data, count, type, to, tag, comm);           \
    }                                                                                              \
    REQUEST(starting_name, const void *, starting, false)                                          \
    REQUEST(name##_init, const void *, starting, true)

// A ready send may find its receive not yet posted again after a recovery, so it is a standard one.
SEND(MPI_Send, PMPI_Send, MPI_Isend, PMPI_Isend)
SEND(MPI_Ssend, PMPI_Ssend, MPI_Issend, PMPI_Issend)
SEND(MPI_Rsend, PMPI_Send, MPI_Irsend, PMPI_Isend)
SEND(MPI_Bsend, send_buffered, MPI_Ibsend, start_buffered)
REQUEST(MPI_Irecv, void *, NULL, false)
REQUEST(MPI_Recv_init, void *, NULL, true)

int MPI_Startall(int count, MPI_Request handles[]) {
    IN_RUNTIME;
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && !error && phase_now() != PHASE_UNWINDING; i++) {
        struct request *request = request_of(handles[i], __func__);
        if (!request || request->state != REQUEST_INACTIVE)
            return call_raise(MPI_ERR_REQUEST, request ? request->comm : NULL, __func__);
        error =
            call_check(request->kind == REQUEST_OTHER ? persistent_start(request) : start(request),
                       request->comm, __func__);
        if (error)
            request_deactivate(request);
    }
    return error;
}

int MPI_Start(MPI_Request *request) {
    return MPI_Startall(1, request);
}

static int receive_now(struct comm *comm, const struct output *data, int from, int tag,
                       MPI_Status *status) {
    struct message **early = transit_find(comm, from, tag);
    if (blocks_by_request(from >= 0 && !early))
        return transfer(open_request("MPI_Recv", NULL, false, *data, from, tag, comm), status);
    if (early)
        return transit_deliver(transit_unlink(early), *data, status);
    int error = REAL_CALL(Recv, data->buffer, data->count, real_type(data->type), from, tag,
                          comm_real(comm), status);
    if (error && message_log_mode && team_blames_failure(error))
        return take_up(open_request("MPI_Recv", NULL, false, *data, from, tag, comm), error,
                       status);
    requests_message_balance -= from != MPI_PROC_NULL && !(error && call_was_rejected(error));
    if (error || !message_log_mode)
        return error;
    logger->received(comm, data, tag, status);
    return call_check_start(MPI_SUCCESS);
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm handle,
             MPI_Status *wanted) {
    IN_RUNTIME;
    struct comm *comm = COMM_OR_RAISE(handle, __func__);
    MPI_Status status = {0};
    const struct output into = output_of(data, count, type);
    int error = call_result(receive_now(comm, &into, from, tag, &status), __func__);
    error = call_check_remote(error, comm, __func__);
    if (call_is_logged())
        call_log_message(__func__, envelope(comm, from, tag, count), into, &status);
    call_give_status(wanted, status);
    return error;
}

// Made of two calls, so that a repair can wait for the receive when the send has failed.
int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag,
                 void *in, int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
                 MPI_Status *status) {
    MPI_Request receive;
    int error = make_request(__func__, NULL, false, output_of(in, in_count, in_type), from, in_tag,
                             comm, &receive);
    if (error)
        return error;
    error = send_now(__func__, PMPI_Send, PMPI_Isend, out, out_count, out_type, to, out_tag, comm);
    if (error)
        MPI_Cancel(&receive);
    int receive_error = MPI_Wait(&receive, status);
    return error ? error : receive_error;
}

int MPI_Sendrecv_replace(void *data, int count, MPI_Datatype type, int to, int out_tag, int from,
                         int in_tag, MPI_Comm comm, MPI_Status *status) {
    IN_RUNTIME;
    SCOPED_BUFFER(copy);
    if (count < 0 || type == MPI_DATATYPE_NULL)
        return call_raise(count < 0 ? MPI_ERR_COUNT : MPI_ERR_TYPE, comm_find(comm, __func__),
                          __func__);
    int size = datatype_pack(&copy, output_of(data, count, type), __func__);
    return MPI_Sendrecv(copy.data, size, MPI_PACKED, to, out_tag, data, count, type, from, in_tag,
                        comm, status);
}

#if HAS_MPI_4_CALLS
// A standard send may be buffered, which leaves one request.
int MPI_Isendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag,
                  void *in, int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
                  MPI_Request *request) {
    int error = send_now(__func__, send_buffered, start_buffered, out, out_count, out_type, to,
                         out_tag, comm);
    return error ? error
                 : make_request(__func__, NULL, false, output_of(in, in_count, in_type), from,
                                in_tag, comm, request);
}

int MPI_Isendrecv_replace(void *data, int count, MPI_Datatype type, int to, int out_tag, int from,
                          int in_tag, MPI_Comm comm, MPI_Request *request) {
    return MPI_Isendrecv(data, count, type, to, out_tag, data, count, type, from, in_tag, comm,
                         request);
}
#endif
