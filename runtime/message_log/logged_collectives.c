#include "message_log/logged_collectives.h"

#include "mpi/datatypes.h"
#include "mpi/payload.h"
#include "mpi/requests.h"

#include <stdlib.h>

struct haunting {
    struct collective call; // with scratch memory
    void *memory[2];
    MPI_Request request;
};

struct logged_collective {
    struct collective call; // with the program's buffers, and real types
    struct haunting *haunting;
    struct collective_sizes sizes;
    char input[]; // and then what the output held, if the call leaves gaps
};

// Replaces a list that may be null by a copy, and tells whether that fits.
#define KEEP(list, count)                                                                          \
    (!(list) || ((list) = message_log_copy(list, (size_t)(count) * sizeof *(list))))

static bool keep_side(struct side *side) {
    struct output *given = &side->given;
    if (!side->times) {
        *given = output_of(given->buffer, given->counts ? 0 : given->count, MPI_BYTE);
        return true;
    }
    if (!KEEP(given->counts, given->count) || !KEEP(given->offsets, given->count) ||
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle may be a pointer
        !KEEP(given->wide_offsets, given->count) || !KEEP(given->types, given->count))
        return false;
    given->type = real_type(given->type);
    for (int i = 0; given->types && i < given->count; i++)
        ((MPI_Datatype *)given->types)[i] = real_type(given->types[i]);
    return true;
}

void *logged_collective_save(const struct collective *call, const struct comm *comm) {
    struct collective_sizes sizes = collective_measure(call);
    struct logged_collective *logged_collective =
        sizes.read <= INT32_MAX && sizes.written <= INT32_MAX
            ? message_log_allocate(sizeof *logged_collective + sizes.read +
                                   (call->leaves_gaps ? sizes.written : 0))
            : NULL;
    if (!logged_collective)
        return NULL;
    logged_collective->call = *call;
    logged_collective->haunting = NULL;
    logged_collective->sizes = sizes;
    payload_pack(collective_read(call), logged_collective->input);
    if (call->leaves_gaps)
        payload_pack(collective_written(call), logged_collective->input + sizes.read);
    return keep_side(&logged_collective->call.out) && keep_side(&logged_collective->call.in) &&
                   KEEP(logged_collective->call.shares, comm->size)
               ? logged_collective
               : NULL;
}

const struct collective *logged_collective_call(const struct operation *operation) {
    return &((const struct logged_collective *)operation->data)->call;
}

struct collective_sizes logged_collective_sizes(const struct operation *operation) {
    return ((const struct logged_collective *)operation->data)->sizes;
}

uint64_t logged_collective_input_checksum(const struct operation *operation) {
    const struct logged_collective *logged_collective = operation->data;
    return payload_checksum_of_bytes(logged_collective->input, logged_collective->sizes.read);
}

void logged_collective_restore_input(const struct operation *operation) {
    const struct logged_collective *logged_collective = operation->data;
    if (collective_is_in_place(&logged_collective->call))
        payload_unpack(collective_read(&logged_collective->call), logged_collective->input);
}

static bool move_side(struct side *side, struct output used, void **memory) {
    if (side->given.buffer == MPI_IN_PLACE)
        return true;
    *memory = payload_move_to_scratch(&used);
    side->given.buffer = used.buffer;
    return *memory;
}

static void forget(struct logged_collective *logged_collective) {
    free(logged_collective->haunting->memory[0]);
    free(logged_collective->haunting->memory[1]);
    free(logged_collective->haunting);
    logged_collective->haunting = NULL;
}

static enum logged_collective_result conclude(const struct operation *operation, int error) {
    struct logged_collective *logged_collective = operation->data;
    if (error != MPI_SUCCESS || (team_has_news && team_take_news()))
        return LOGGED_COLLECTIVE_FAILED;
    uint64_t checksum = payload_checksum(collective_written(&logged_collective->haunting->call));
    forget(logged_collective);
    return checksum == operation->checksum ? LOGGED_COLLECTIVE_OK : LOGGED_COLLECTIVE_DIFFERS;
}

enum logged_collective_result logged_collective_start(const struct operation *operation) {
    struct logged_collective *logged_collective = operation->data;
    struct haunting *haunting = logged_collective->haunting = checked_calloc(1, sizeof *haunting);
    struct collective *call = &haunting->call;
    *call = logged_collective->call;
    haunting->request = MPI_REQUEST_NULL;
    struct output in = collective_is_in_place(call) ? collective_read(call) : side_used(call->in);
    if (!move_side(&call->out, side_used(call->out), &haunting->memory[0]) ||
        !move_side(&call->in, in, &haunting->memory[1]))
        return LOGGED_COLLECTIVE_NO_ROOM;
    payload_unpack(collective_read(call), logged_collective->input);
    if (call->leaves_gaps)
        payload_unpack(collective_written(call),
                       logged_collective->input + logged_collective->sizes.read);
    int error = call->make(call, comm_real_for_collective(operation->over->comm),
                           operation->is_blocking ? NULL : &haunting->request);
    return operation->is_blocking || error ? conclude(operation, error) : LOGGED_COLLECTIVE_OK;
}

enum logged_collective_result logged_collective_finish(const struct operation *operation) {
    struct logged_collective *logged_collective = operation->data;
    return conclude(operation, PMPI_Wait(&logged_collective->haunting->request, MPI_STATUS_IGNORE));
}

void logged_collective_abandon(const struct operation *operation) {
    struct logged_collective *logged_collective = operation->data;
    if (!logged_collective->haunting)
        return;
    PMPI_Wait(&logged_collective->haunting->request, MPI_STATUS_IGNORE);
    forget(logged_collective);
}
