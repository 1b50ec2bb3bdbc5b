#include "message_log/redo.h"

#include "message_log/catch_up.h"
#include "message_log/local_recovery.h"
#include "message_log/logged_collectives.h"
#include "message_log/results.h"
#include "mpi/datatypes.h"
#include "mpi/derive.h"
#include "mpi/transit.h"

void redo_link_requests(void) {
    for (uint32_t number = 1; number <= message_log_count(); number++)
        message_log_at(number)->request = NULL;
    for (struct request *request = requests_first(); request; request = request->next)
        if (request->state == REQUEST_ACTIVE && request->logged)
            message_log_at(request->logged)->request = request;
}

static int restart_send(struct request *send) {
    return send->send(send->data.buffer, send->data.count, real_type(send->data.type), send->peer,
                      send->tag, comm_real(send->comm), &send->real);
}

static int redo_send(const struct operation *send) {
    struct request *request = send->request;
    if (!send->must_resend && request)
        request_set_sent(request);
    if (!send->must_resend)
        return MPI_SUCCESS;
    if (request && !message_log_has_data(send))
        return restart_send(request);
    MPI_Request real = MPI_REQUEST_NULL;
    int error = (request && send->is_synchronous ? PMPI_Issend : PMPI_Isend)(
        send->data, (int)send->size, MPI_PACKED, send->peer, send->tag, comm_real(send->over->comm),
        &real);
    if (request)
        request->real = real;
    else
        catch_up_add_send(real);
    return error;
}

static bool check(enum logged_collective_result result) {
    if (result == LOGGED_COLLECTIVE_DIFFERS)
        local_give_up(OBJECTION_DIFFERENCE,
                      "in the replay, a collective gave rank %d another result", job.rank);
    if (result == LOGGED_COLLECTIVE_NO_ROOM)
        local_give_up(OBJECTION_FAILED_REPLAY, "rank %d has no memory to repeat a collective in",
                      job.rank);
    return result == LOGGED_COLLECTIVE_OK;
}

// The wrapper of a blocking one that is not done makes it again itself.
static bool redo_collective(const struct operation *operation) {
    if (operation->is_brief && results_leave_out(operation->over))
        return true;
    if (operation->is_done)
        return check(logged_collective_start(operation));
    if (!operation->request)
        return true;
    const struct collective *call = logged_collective_call(operation);
    logged_collective_restore_input(operation);
    return call->make(call, comm_real_for_collective(operation->over->comm),
                      &operation->request->real) == MPI_SUCCESS;
}

static bool redo(const struct operation *operation) {
    switch ((enum operation_kind)operation->kind) {
    case OPERATION_SEND:
        return redo_send(operation) == MPI_SUCCESS;
    case OPERATION_RECEIVE:
        return !operation->request || transit_post(operation->request) == MPI_SUCCESS;
    case OPERATION_COLLECTIVE:
        return redo_collective(operation);
    case OPERATION_WAIT:
        return check(logged_collective_finish(message_log_at(operation->partner)));
    case OPERATION_MAKE:
        return derive_again(operation->over->comm, operation->data);
    case OPERATION_FREE:
        comm_free_real(operation->over->comm);
        break;
    case OPERATION_PROBE:
        break;
    }
    return true;
}

// Requests for MPI_PROC_NULL are not logged.
static bool restart_the_rest(void) {
    for (struct request *request = requests_first(); request; request = request->next)
        if (request->state == REQUEST_ACTIVE && !request->logged &&
            (request->kind == REQUEST_RECEIVE ? transit_post(request) : restart_send(request)) !=
                MPI_SUCCESS)
            return false;
    return true;
}

bool redo_log(void) {
    uint32_t number = 1;
    for (; number <= message_log_count() && redo(message_log_at(number)); number++)
        catch_up_note_step();
    if (number > message_log_count())
        return restart_the_rest();
    team_revoke();
    comms_revoke();
    for (; number; number--)
        if (message_log_at(number)->kind == OPERATION_COLLECTIVE)
            logged_collective_abandon(message_log_at(number));
    return false;
}
