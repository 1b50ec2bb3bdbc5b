#include "mpi/generalized.h"

#include "mpi/derive.h"

struct generalized {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *context;
    int is_complete;
};

int MPI_Grequest_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *free,
                       MPI_Grequest_cancel_function *cancel, void *context, MPI_Request *handle) {
    IN_RUNTIME;
    struct comm *own = derive_private(__func__, comm_of(MPI_COMM_SELF, __func__));
    *handle = MPI_REQUEST_NULL;
    if (!own)
        return MPI_SUCCESS;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, comm_handle(own), handle);
    comm_release(own);
    struct generalized *generalized = HEAP_NEW(struct generalized, is_complete, 0);
    *generalized = (struct generalized){query, free, cancel, context, false};
    request_of(*handle, __func__)->generalized = generalized;
    return MPI_SUCCESS;
}

int MPI_Grequest_complete(MPI_Request handle) {
    IN_RUNTIME;
    if (phase_now() == PHASE_UNWINDING)
        return MPI_SUCCESS;
    struct request *request = request_of(handle, __func__);
    struct generalized *generalized = request_generalized(request);
    if (!generalized || generalized->is_complete)
        return call_raise(MPI_ERR_REQUEST, NULL, __func__);
    generalized->is_complete = true;
    bool is_freed = request->is_freed;
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, comm_handle(request->comm));
    // Another thread may have ended the request by now.
    if (call_is_live() && (is_freed || !mpi_lock_is_used))
        request_wait(request);
    return is_freed ? generalized_abandon(request) : MPI_SUCCESS;
}

int generalized_query(const struct request *request, MPI_Status *status) {
    IN_PROGRAM;
    const struct generalized *generalized = request->generalized;
    return generalized->query ? generalized->query(generalized->context, status) : MPI_SUCCESS;
}

int generalized_cancel(const struct request *request) {
    IN_PROGRAM;
    const struct generalized *generalized = request->generalized;
    return generalized->cancel ? generalized->cancel(generalized->context, generalized->is_complete)
                               : MPI_SUCCESS;
}

int generalized_free(struct request *request) {
    struct generalized generalized = *request->generalized;
    heap_free(request->generalized);
    request->generalized = NULL;
    IN_PROGRAM;
    return generalized.free ? generalized.free(generalized.context) : MPI_SUCCESS;
}

int generalized_abandon(struct request *request) {
    request->is_freed = true;
    if (!request->generalized->is_complete)
        return MPI_SUCCESS;
    int error = generalized_free(request);
    request_close(request);
    return call_check_local(error, "the free function of a generalized request");
}
