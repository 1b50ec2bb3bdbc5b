// The collectives, made from the rows of collectives.def.
#include "mpi/datatypes.h"
#include "mpi/requests.h"
#include "mpi/topologies.h"

#include <stdlib.h>

// In an intercommunicator the root's own group takes no other part.
#define IS_ROOT (comm->remote_size ? root == MPI_ROOT : comm->rank == root)
#define HAS_SHARE (root >= 0)
#define PEERS comm_peers(comm)
#define SOURCES topology_sources(comm)

// A type that MPI ignores on this rank may be anything, a freed handle too.
#define TYPE_IF(used, type) ((used) ? real_type(type) : MPI_BYTE)
#define SENT(type) TYPE_IF(out != MPI_IN_PLACE, type)

#define NOTHING ((struct output){0})
#define ELEMENTS(written, buffer, count, type)                                                     \
    ((written) ? output_of(buffer, count, type) : NOTHING)
#define BLOCKS(written, buffer, blocks, counts, offsets, type)                                     \
    ((written) ? (struct output){buffer, counts, offsets, NULL, NULL, type, blocks} : NOTHING)

static struct request *open_collective(const char *call, struct comm *comm, struct output output) {
    struct request *request = request_open(call, REQUEST_OTHER, comm, output, false);
    request_activate(request);
    return request;
}

#define COLLECTIVE(name, starting_name, parameters, arguments, output)                             \
    int MPI_##name(UNWRAP parameters, MPI_Comm handle) {                                           \
        IN_RUNTIME;                                                                                \
        const struct comm *comm = comm_of(handle, __func__);                                       \
        int error = REAL_CALL(name, UNWRAP arguments, comm_real_for_collective(comm));             \
        if (call_check_remote(error, comm, __func__) == MPI_SUCCESS && call_is_logged())           \
            call_log_output(__func__, comm->id, output);                                           \
        return error;                                                                              \
    }                                                                                              \
    int MPI_##starting_name(UNWRAP parameters, MPI_Comm handle, MPI_Request *started) {            \
        IN_RUNTIME;                                                                                \
        struct comm *comm = comm_of(handle, __func__);                                             \
        struct request *request = open_collective(__func__, comm, output);                         \
        int error = REAL_CALL(starting_name, UNWRAP arguments, comm_real_for_collective(comm),     \
                              &request->real);                                                     \
        return request_hand_out(error, request, started);                                          \
    }

#include "mpi/collectives.def"

int MPI_Barrier(MPI_Comm handle) {
    IN_RUNTIME;
    const struct comm *comm = comm_of(handle, __func__);
    int error =
        call_check_remote(REAL_CALL(Barrier, comm_real_for_collective(comm)), comm, __func__);
    call_log_bytes(__func__, comm->id, NULL, 0);
    return error;
}

int MPI_Ibarrier(MPI_Comm handle, MPI_Request *started) {
    IN_RUNTIME;
    struct comm *comm = comm_of(handle, __func__);
    struct request *request = open_collective(__func__, comm, NOTHING);
    int error = REAL_CALL(Ibarrier, comm_real_for_collective(comm), &request->real);
    return request_hand_out(error, request, started);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define MANY_TYPES_PARAMETERS(Offset)                                                              \
    const void *out, const int out_counts[], const Offset out_offsets[],                           \
        const MPI_Datatype out_types[], void *in, const int in_counts[],                           \
        const Offset in_offsets[], const MPI_Datatype in_types[], MPI_Comm handle

#define MANY_TYPES_OPENING(offsets_field, out_blocks, in_blocks)                                   \
    IN_RUNTIME;                                                                                    \
    struct comm *comm = comm_of(handle, __func__);                                                 \
    struct output output = {.buffer = in,                                                          \
                            .counts = in_counts,                                                   \
                            .offsets_field = in_offsets,                                           \
                            .types = in_types,                                                     \
                            .count = in_blocks};                                                   \
    MPI_Datatype *sent = real_types(out_types, out == MPI_IN_PLACE ? 0 : out_blocks);              \
    MPI_Datatype *received = real_types(in_types, in_blocks)

#define WITH_MANY_TYPES(name, starting_name, Offset, ...)                                          \
    int MPI_##name(MANY_TYPES_PARAMETERS(Offset)) {                                                \
        MANY_TYPES_OPENING(__VA_ARGS__);                                                           \
        int error = REAL_CALL(name, out, out_counts, out_offsets, sent, in, in_counts, in_offsets, \
                              received, comm_real_for_collective(comm));                           \
        free((void *)sent);                                                                        \
        free((void *)received);                                                                    \
        if (call_check_remote(error, comm, __func__) == MPI_SUCCESS)                               \
            call_log_output(__func__, comm->id, output);                                           \
        return error;                                                                              \
    }                                                                                              \
    int MPI_##starting_name(MANY_TYPES_PARAMETERS(Offset), MPI_Request *started) {                 \
        MANY_TYPES_OPENING(__VA_ARGS__);                                                           \
        struct request *request = open_collective(__func__, comm, output);                         \
        request->memory[0] = (void *)sent;                                                         \
        request->memory[1] = (void *)received;                                                     \
        int error =                                                                                \
            REAL_CALL(starting_name, out, out_counts, out_offsets, sent, in, in_counts,            \
                      in_offsets, received, comm_real_for_collective(comm), &request->real);       \
        return request_hand_out(error, request, started);                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

WITH_MANY_TYPES(Alltoallw, Ialltoallw, int, offsets, PEERS, PEERS)
WITH_MANY_TYPES(Neighbor_alltoallw, Ineighbor_alltoallw, MPI_Aint, wide_offsets,
                topology_destinations(comm), SOURCES)
