#include "mpi/errors.h"

#include "mpi/call.h"
#include "mpi/fortran.h"
#include "state/heap.h"

typedef void handler_function(void *handle, int *error, ...);

struct handler {
    handler_function *function;
    int holds;
    enum fortran_handle kind;
};

static void call_handler(const struct handler *handler, void *handle, int error, const char *call) {
    MPI_Fint number = handler->kind == FORTRAN_COMM     ? MPI_Comm_c2f(*(MPI_Comm *)handle)
                      : handler->kind == FORTRAN_FILE   ? MPI_File_c2f(*(MPI_File *)handle)
                      : handler->kind == FORTRAN_WINDOW ? MPI_Win_c2f(*(MPI_Win *)handle)
                                                        : 0;
    IN_PROGRAM;
    handler->function(handler->kind == HANDLE_OF_C ? handle : &number, &error, call, NULL);
}

void fortran_adopt_errhandler(MPI_Errhandler handler, enum fortran_handle kind) {
    ((struct handler *)handle_object(handler))->kind = kind;
}

int errors_raise(MPI_Errhandler handler, void *handle, int error, const char *call) {
    // The program then works with what calls that did nothing have left.
    if (phase_now() == PHASE_UNWINDING)
        return MPI_SUCCESS;
    if (handle_is_own(handler)) {
        call_handler(handle_object(handler), handle, error, call);
    } else if (handler != MPI_ERRORS_RETURN) {
        char text[MPI_MAX_ERROR_STRING];
        int length;
        PMPI_Error_string(error, text, &length);
        report_fatal("%s failed on rank %d: %s", call, job.rank, text);
    }
    return error;
}

int errors_class_of(int error) {
    int class;
    PMPI_Error_class(error, &class);
    return class;
}

MPI_Errhandler errors_hold(MPI_Errhandler handler) {
    if (handle_is_own(handler))
        ((struct handler *)handle_object(handler))->holds++;
    return handler;
}

void errors_release(MPI_Errhandler handler) {
    if (handle_is_own(handler) && !--((struct handler *)handle_object(handler))->holds)
        heap_free(handle_object(handler));
}

void errors_assign(MPI_Errhandler *place, MPI_Errhandler handler) {
    errors_hold(handler);
    errors_release(*place);
    *place = handler;
}

static int create(handler_function *function, MPI_Errhandler *handle) {
    struct handler *handler = HEAP_NEW(struct handler, holds, 0);
    *handler = (struct handler){function, 1, HANDLE_OF_C};
    *handle = handle_for(handler);
    return MPI_SUCCESS;
}

int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *handler) {
    return create((handler_function *)function, handler);
}

int MPI_File_create_errhandler(MPI_File_errhandler_function *function, MPI_Errhandler *handler) {
    return create((handler_function *)function, handler);
}

int MPI_Win_create_errhandler(MPI_Win_errhandler_function *function, MPI_Errhandler *handler) {
    return create((handler_function *)function, handler);
}

#if HAS_MPI_4_CALLS
int MPI_Session_create_errhandler(MPI_Session_errhandler_function *function,
                                  MPI_Errhandler *handler) {
    return create((handler_function *)function, handler);
}
#endif

int MPI_Errhandler_free(MPI_Errhandler *handler) {
    errors_release(*handler);
    *handler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler) {
    errors_assign(&COMM_OR_RAISE(comm, __func__)->errhandler, handler);
    return MPI_SUCCESS;
}

int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *handler) {
    *handler = errors_hold(COMM_OR_RAISE(comm, __func__)->errhandler);
    return MPI_SUCCESS;
}

int MPI_Comm_call_errhandler(MPI_Comm comm, int error) {
    errors_raise(COMM_OR_RAISE(comm, __func__)->errhandler, &comm, error, __func__);
    return MPI_SUCCESS;
}
