// The collectives, made from the rows of collectives.def.
#include "mpi/collectives.h"

#include "mpi/datatypes.h"
#include "mpi/persistent.h"
#include "mpi/requests.h"
#include "mpi/topologies.h"

#include <stdlib.h>

// Lists of types are made real here, since they must last as long as the call. Returns the list.
static void *realize_types(struct side *side) {
    if (!side->given.types)
        return NULL;
    MPI_Datatype *reals = real_types(side->given.types, side->times ? side->given.count : 0);
    side->given.types = reals;
    return (void *)reals;
}

static int make_once(struct collective call, const struct comm *comm) {
    void *lists[] = {realize_types(&call.out), realize_types(&call.in)};
    if (mpi_lock_is_used) {
        call.out.given.type = real_type(call.out.given.type);
        call.in.given.type = real_type(call.in.given.type);
        call.op = real_op(call.op);
    }
    MPI_Comm real = comm_real_for_collective(comm);
    int error = BLOCKING(call.make(&call, real, NULL));
    free(lists[0]);
    free(lists[1]);
    return error;
}

static int run(const char *name, const struct comm *comm, const struct collective *call) {
    uint32_t logged = message_log_mode ? logger->begin_collective(name, comm, call) : 0;
    bool is_answered =
        !call_is_live() || (message_log_mode && logger->recall_result(name, comm, call));
    int error = is_answered ? MPI_SUCCESS : make_once(*call, comm);
    while (call_is_interrupted(error)) {
        logger->restore_input(logged);
        error = make_once(*call, comm);
    }
    error = comm_end_collective(comm, error, name);
    if (call_check_remote(error, comm, name) != MPI_SUCCESS)
        return error;
    if (logged)
        logger->end_collective(logged, call);
    if (call_is_logged())
        call_log_output(name, comm->id, collective_written(call));
    return error;
}

int collective_start(struct request *request, struct collective call) {
    request_activate(request);
    if (message_log_mode)
        request->logged = logger->begin_collective(request->call, request->comm, &call);
    request->memory[0] = realize_types(&call.out);
    request->memory[1] = realize_types(&call.in);
    int error = call_is_live()
                    ? call.make(&call, comm_real_for_collective(request->comm), &request->real)
                    : MPI_SUCCESS;
    return comm_end_collective(request->comm, call_check_start(error), request->call);
}

static int start(const char *name, struct comm *comm, const struct collective *call,
                 MPI_Request *out) {
    struct request *request =
        request_open(name, REQUEST_OTHER, comm, collective_written(call), false);
    return request_hand_out(collective_start(request, *call), request, out);
}

static int sum_of(const int *counts, int size) {
    unsigned sum = 0;
    for (int i = 0; i < size; i++)
        sum += (unsigned)counts[i];
    return (int)sum;
}

// A type that MPI ignores on this rank may be anything, a freed handle too.
static struct side side_of(int times, struct output given) {
    if (given.buffer == MPI_IN_PLACE)
        times = 0;
    if (!times)
        given.type = MPI_BYTE;
    return (struct side){given, times};
}

// In an intercommunicator the root's own group takes no other part.
#define IS_ROOT (comm->remote_size ? root == MPI_ROOT : comm->rank == root)
#define HAS_SHARE (root >= 0)
#define PEERS comm_peers(comm)
#define SOURCES topology_sources(comm)
#define DESTINATIONS topology_destinations(comm)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define PLAIN_OUT const void *out, int out_count, MPI_Datatype out_type
#define PLAIN_IN void *in, int in_count, MPI_Datatype in_type
#define VARIED_OUT                                                                                 \
    const void *out, const int out_counts[], const int out_offsets[], MPI_Datatype out_type
#define VARIED_IN void *in, const int in_counts[], const int in_offsets[], MPI_Datatype in_type
#define TYPED_SIDES(Offset)                                                                        \
    const void *out, const int out_counts[], const Offset out_offsets[],                           \
        const MPI_Datatype out_types[], void *in, const int in_counts[],                           \
        const Offset in_offsets[], const MPI_Datatype in_types[]

#define ELEMENTS(times, data, count, type) side_of(times, output_of((void *)data, count, type))
#define BLOCKS(used, data, blocks, ...)                                                            \
    side_of(used,                                                                                  \
            (struct output){                                                                       \
                .buffer = (void *)data, .counts = data##_counts, .count = blocks, __VA_ARGS__})
#define OUT_ELEMENTS(times) .out = ELEMENTS(times, out, out_count, out_type)
#define IN_ELEMENTS(times) .in = ELEMENTS(times, in, in_count, in_type)
#define OUT_BLOCKS(used, blocks)                                                                   \
    .out = BLOCKS(used, out, blocks, .offsets = out_offsets, .type = out_type)
#define IN_BLOCKS(used, blocks)                                                                    \
    .in = BLOCKS(used, in, blocks, .offsets = in_offsets, .type = in_type)
#define TYPED_BLOCKS(offsets, out_blocks, in_blocks)                                               \
    .out = BLOCKS(true, out, out_blocks, .offsets = out_offsets, .types = out_types),              \
    .in = BLOCKS(true, in, in_blocks, .offsets = in_offsets, .types = in_types)
#define REDUCTION(out_times, out_count, in_times, in_count)                                        \
    .out = {output_of((void *)out, out_count, type), out_times},                                   \
    .in = ELEMENTS(in_times, in, in_count, type), .op = op, .reduces = true
#define ONE_SIZE .has_one_size = true
#define FROM_ROOT .root = root, .comes_from_root = true

#define PLAIN(side) (side).given.buffer, (side).given.count, real_type((side).given.type)
#define VARIED(side)                                                                               \
    (side).given.buffer, (side).given.counts, (side).given.offsets, real_type((side).given.type)
#define TYPED(side, offsets)                                                                       \
    (side).given.buffer, (side).given.counts, (side).given.offsets, (side).given.types
#define REDUCED(counts)                                                                            \
    c->out.given.buffer, c->in.given.buffer, counts, real_type(c->out.given.type), real_op(c->op)

#if HAS_MPI_4_CALLS
#define PERSISTENT(name, description, ...)                                                         \
    int MPI_##name##_init(__VA_ARGS__, MPI_Info hints, MPI_Request *made) {                        \
        IN_RUNTIME;                                                                                \
        (void)hints;                                                                               \
        const struct comm *comm = COMM_OR_RAISE(handle, __func__);                                 \
        return persistent_open(__func__, comm, description, made);                                 \
    }
#else
#define PERSISTENT(...)
#endif

#define COLLECTIVE(name, starting_name, parameters, description, arguments)                        \
    static int make_##name(const struct collective *c, MPI_Comm real, MPI_Request *request) {      \
        return request ? PMPI_##starting_name(UNWRAP arguments, real, request)                     \
                       : PMPI_##name(UNWRAP arguments, real);                                      \
    }                                                                                              \
    int MPI_##name(UNWRAP parameters, MPI_Comm handle) {                                           \
        IN_RUNTIME;                                                                                \
        const struct comm *comm = COMM_OR_RAISE(handle, __func__);                                 \
        return run(__func__, comm, &(struct collective){make_##name, UNWRAP description});         \
    }                                                                                              \
    int MPI_##starting_name(UNWRAP parameters, MPI_Comm handle, MPI_Request *started) {            \
        IN_RUNTIME;                                                                                \
        struct comm *comm = COMM_OR_RAISE(handle, __func__);                                       \
        return start(__func__, comm, &(struct collective){make_##name, UNWRAP description},        \
                     started);                                                                     \
    }                                                                                              \
    PERSISTENT(name, (&(struct collective){make_##name, UNWRAP description}), UNWRAP parameters,   \
               MPI_Comm handle)
// NOLINTEND(bugprone-macro-parentheses)

#include "mpi/collectives.def"

static int make_barrier(const struct collective *call, MPI_Comm real, MPI_Request *request) {
    (void)call;
    return request ? PMPI_Ibarrier(real, request) : PMPI_Barrier(real);
}

// Its result is empty, and depends on every rank.
#define BARRIER (&(struct collective){make_barrier, .in = ELEMENTS(1, NULL, 0, MPI_BYTE), ONE_SIZE})

int MPI_Barrier(MPI_Comm handle) {
    IN_RUNTIME;
    return run(__func__, COMM_OR_RAISE(handle, __func__), BARRIER);
}

int MPI_Ibarrier(MPI_Comm handle, MPI_Request *started) {
    IN_RUNTIME;
    return start(__func__, COMM_OR_RAISE(handle, __func__), BARRIER, started);
}

PERSISTENT(Barrier, BARRIER, MPI_Comm handle)

static collective_maker *const makers[] = {
    make_barrier,
#undef COLLECTIVE
#define COLLECTIVE(name, ...) make_##name,
#include "mpi/collectives.def"
};

int collective_number(collective_maker *make) {
    int number = 0;
    while (makers[number] != make)
        number++;
    return number;
}

collective_maker *collective_numbered(int number) {
    return makers[number];
}
