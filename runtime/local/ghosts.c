#include "local/ghosts.h"

#include "mpi/datatypes.h"
#include "mpi/payload.h"
#include "mpi/requests.h"

#include <stdlib.h>

struct haunting {
    struct collective call; // with scratch memory
    void *memory[2];
    MPI_Request request;
};

struct ghost {
    struct collective call; // with the program's buffers, and real types
    struct haunting *haunting;
    struct collective_sizes sizes;
    char input[]; // and then what the output held, if the call leaves gaps
};

// Replaces a list that may be null by a copy, and tells whether that fits.
#define KEEP(list, count)                                                                          \
    (!(list) || ((list) = logbook_copy(list, (size_t)(count) * sizeof *(list))))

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

void *ghost_save(const struct collective *call, const struct comm *comm) {
    struct collective_sizes sizes = collective_measure(call);
    struct ghost *ghost =
        sizes.read <= INT32_MAX && sizes.written <= INT32_MAX
            ? logbook_allocate(sizeof *ghost + sizes.read + (call->leaves_gaps ? sizes.written : 0))
            : NULL;
    if (!ghost)
        return NULL;
    ghost->call = *call;
    ghost->haunting = NULL;
    ghost->sizes = sizes;
    payload_pack(collective_read(call), ghost->input);
    if (call->leaves_gaps)
        payload_pack(collective_written(call), ghost->input + sizes.read);
    return keep_side(&ghost->call.out) && keep_side(&ghost->call.in) &&
                   KEEP(ghost->call.shares, comm->size)
               ? ghost
               : NULL;
}

const struct collective *ghost_call(const struct operation *operation) {
    return &((const struct ghost *)operation->data)->call;
}

struct collective_sizes ghost_sizes(const struct operation *operation) {
    return ((const struct ghost *)operation->data)->sizes;
}

uint64_t ghost_input_checksum(const struct operation *operation) {
    const struct ghost *ghost = operation->data;
    return payload_checksum_of_bytes(ghost->input, ghost->sizes.read);
}

void ghost_restore_input(const struct operation *operation) {
    const struct ghost *ghost = operation->data;
    if (collective_is_in_place(&ghost->call))
        payload_unpack(collective_read(&ghost->call), ghost->input);
}

static bool move_side(struct side *side, struct output used, void **memory) {
    if (side->given.buffer == MPI_IN_PLACE)
        return true;
    *memory = payload_move_to_scratch(&used);
    side->given.buffer = used.buffer;
    return *memory;
}

static void forget(struct ghost *ghost) {
    free(ghost->haunting->memory[0]);
    free(ghost->haunting->memory[1]);
    free(ghost->haunting);
    ghost->haunting = NULL;
}

static enum ghost_result conclude(const struct operation *operation, int error) {
    struct ghost *ghost = operation->data;
    if (error != MPI_SUCCESS || (team_has_news && team_take_news()))
        return GHOST_FAILED;
    uint64_t checksum = payload_checksum(collective_written(&ghost->haunting->call));
    forget(ghost);
    return checksum == operation->checksum ? GHOST_OK : GHOST_DIFFERS;
}

enum ghost_result ghost_start(const struct operation *operation) {
    struct ghost *ghost = operation->data;
    struct haunting *haunting = ghost->haunting = checked_calloc(1, sizeof *haunting);
    struct collective *call = &haunting->call;
    *call = ghost->call;
    haunting->request = MPI_REQUEST_NULL;
    struct output in = collective_is_in_place(call) ? collective_read(call) : side_used(call->in);
    if (!move_side(&call->out, side_used(call->out), &haunting->memory[0]) ||
        !move_side(&call->in, in, &haunting->memory[1]))
        return GHOST_NO_ROOM;
    payload_unpack(collective_read(call), ghost->input);
    if (call->leaves_gaps)
        payload_unpack(collective_written(call), ghost->input + ghost->sizes.read);
    int error = call->make(call, comm_real_for_collective(operation->twin->comm),
                           operation->is_blocking ? NULL : &haunting->request);
    return operation->is_blocking || error ? conclude(operation, error) : GHOST_OK;
}

enum ghost_result ghost_finish(const struct operation *operation) {
    struct ghost *ghost = operation->data;
    return conclude(operation, PMPI_Wait(&ghost->haunting->request, MPI_STATUS_IGNORE));
}

void ghost_abandon(const struct operation *operation) {
    struct ghost *ghost = operation->data;
    if (!ghost->haunting)
        return;
    PMPI_Wait(&ghost->haunting->request, MPI_STATUS_IGNORE);
    forget(ghost);
}
