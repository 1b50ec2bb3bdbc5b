// The collectives, made from the rows of collectives.def.
#include "mpi/datatypes.h"
#include "mpi/requests.h"

// A type that MPI ignores on this rank may be anything, a freed handle too.
#define SENT(type) (out == MPI_IN_PLACE ? MPI_BYTE : real_type(type))
#define RECEIVED(type) (in == MPI_IN_PLACE ? MPI_BYTE : real_type(type))
#define AT_ROOT(type) (comm->rank == root ? real_type(type) : MPI_BYTE)

#define NOTHING ((struct output){0})
#define ELEMENTS(written, buffer, count, type)                                                     \
    ((written) ? (struct output){buffer, count, real_type(type), NULL, NULL, NULL} : NOTHING)
#define BLOCKS(written, buffer, counts, offsets, type)                                             \
    ((written) ? (struct output){buffer, comm->size, real_type(type), counts, offsets, NULL}       \
               : NOTHING)

#define UNWRAP(...) __VA_ARGS__
#define REAL_CALL(name, ...) (call_is_live() ? PMPI_##name(__VA_ARGS__) : MPI_SUCCESS)

#define COLLECTIVE(name, starting_name, parameters, arguments, output)                             \
    int MPI_##name(UNWRAP parameters, MPI_Comm handle) {                                           \
        IN_RUNTIME;                                                                                \
        const struct comm *comm = comm_of(handle, __func__);                                       \
        int error = REAL_CALL(name, UNWRAP arguments, comm_real_for_collective(comm));             \
        if (call_check(error, comm, __func__) == MPI_SUCCESS && call_is_logged())                  \
            call_log_output(__func__, comm->id, output);                                           \
        return error;                                                                              \
    }                                                                                              \
    int MPI_##starting_name(UNWRAP parameters, MPI_Comm handle, MPI_Request *started) {            \
        IN_RUNTIME;                                                                                \
        const struct comm *comm = comm_of(handle, __func__);                                       \
        struct request *request = request_open(__func__, comm, output);                            \
        int error = REAL_CALL(starting_name, UNWRAP arguments, comm_real_for_collective(comm),     \
                              &request->real);                                                     \
        return request_hand_out(error, request, comm, started);                                    \
    }

#include "mpi/collectives.def"

int MPI_Barrier(MPI_Comm handle) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, __func__);
    int error = call_check(REAL_CALL(Barrier, comm_real_for_collective(comm)), comm, __func__);
    call_log_bytes(__func__, comm->id, NULL, 0);
    return error;
}

int MPI_Ibarrier(MPI_Comm handle, MPI_Request *started) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, __func__);
    struct request *request = request_open(__func__, comm, NOTHING);
    int error = REAL_CALL(Ibarrier, comm_real_for_collective(comm), &request->real);
    return request_hand_out(error, request, comm, started);
}

int MPI_Ialltoallw(const void *out, const int out_counts[], const int out_offsets[],
                   const MPI_Datatype out_types[], void *in, const int in_counts[],
                   const int in_offsets[], const MPI_Datatype in_types[], MPI_Comm handle,
                   MPI_Request *started) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, __func__);
    MPI_Datatype *sent = real_types(out_types, out == MPI_IN_PLACE ? 0 : comm->size);
    MPI_Datatype *received = real_types(in_types, comm->size);
    struct request *request = request_open(
        __func__, comm, (struct output){in, comm->size, MPI_BYTE, in_counts, in_offsets, received});
    request->memory[0] = (void *)sent;
    request->memory[1] = (void *)received;
    int error = REAL_CALL(Ialltoallw, out, out_counts, out_offsets, sent, in, in_counts, in_offsets,
                          received, comm_real_for_collective(comm), &request->real);
    return request_hand_out(error, request, comm, started);
}

// It only moves data, so the non-blocking form gives the same bits.
int MPI_Alltoallw(const void *out, const int out_counts[], const int out_offsets[],
                  const MPI_Datatype out_types[], void *in, const int in_counts[],
                  const int in_offsets[], const MPI_Datatype in_types[], MPI_Comm comm) {
    MPI_Request request;
    int error = MPI_Ialltoallw(out, out_counts, out_offsets, out_types, in, in_counts, in_offsets,
                               in_types, comm, &request);
    return error ? error : MPI_Wait(&request, MPI_STATUS_IGNORE);
}
