#include "message_log/message_log.h"

#include "base/context.h"
#include "base/map.h"
#include "checkpoint/budget.h"
#include "mpi/hooks.h"
#include "mpi/topologies.h"
#include "ulfm/process_map.h"
#include "ulfm/team.h"

#include <string.h>

enum {
    // Keeps the receipts of a rank within what one MPI call can send.
    MOST_OPERATIONS = 1 << 25,
    // MPI completes no larger send before its receive has matched.
    LARGEST_EAGER = 64 << 10,
    RING_BYTES = 1 << 20,
    BYTES_OF_A_TYPE = 1024,
    SMALLEST_PAGE = 4096,
    HUGE_PAGE = 2 << 20,
};

static struct buffer arena, operations, retired_types, near_ranks, ring;
static struct map logged_comms = MAP_OF(const struct logged_comm *);
static struct comm *first_comm;
static size_t limit, charged, touched;
static double seconds_touching;
static uint64_t ring_end;

size_t message_log_size(void) {
    return arena.size + operations.size + charged;
}

void message_log_charge(size_t bytes) {
    charged += bytes;
}

size_t message_log_limit(void) {
    return limit;
}

bool message_log_has_room(size_t bytes) {
    return bytes <= limit && message_log_size() <= limit - bytes &&
           message_log_count() < MOST_OPERATIONS;
}

// The whole limit is reserved at once, and takes memory only as it is written.
static bool reserve_arena(void) {
    return arena.capacity || buffer_reserve(&arena, settings.message_limit);
}

static void touch_up_to(size_t end) {
    double start = context_now();
    end = arena.capacity - end > HUGE_PAGE ? end + HUGE_PAGE : arena.capacity;
    for (; touched < end; touched += SMALLEST_PAGE)
        ((volatile char *)arena.data)[touched] = 0;
    seconds_touching += context_now() - start;
}

double message_log_seconds_growing(void) {
    return seconds_touching;
}

void *message_log_allocate(size_t size) {
    size_t rounded = (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
    if (!message_log_has_room(rounded) || !reserve_arena())
        return NULL;
    if (arena.size + rounded > touched)
        touch_up_to(arena.size + rounded);
    return buffer_extend(&arena, rounded);
}

void *message_log_copy(const void *bytes, size_t size) {
    void *copy = message_log_allocate(size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

uint32_t message_log_add(struct operation operation) {
    *(struct operation *)buffer_extend(&operations, sizeof operation) = operation;
    return message_log_count();
}

uint32_t message_log_count(void) {
    return (uint32_t)BUFFER_COUNT(&operations, struct operation);
}

struct operation *message_log_at(uint32_t number) {
    return BUFFER_AT(&operations, struct operation, number - 1);
}

// A sum, since the two groups of an intercommunicator list the members in different orders.
uint64_t message_log_key_of(const struct comm *comm) {
    uint64_t key = 0;
    for (int i = 0; i < comm->size + comm->remote_size; i++)
        key += hash_mix(comm->id, (uint64_t)comm->members[i]);
    return key;
}

struct logged_comm *message_log_add_comm(const struct comm *comm) {
    size_t members = (size_t)comm->size + (size_t)comm->remote_size;
    struct comm *copy = message_log_copy(comm, sizeof *comm + members * sizeof(int));
    if (!copy || (comm->topology && !(copy->topology = message_log_copy(
                                          comm->topology, topology_size(comm->topology)))))
        return NULL;
    copy->next = NULL;
    struct logged_comm logged = {.key = message_log_key_of(comm), .comm = copy};
    return *(struct logged_comm **)map_insert(&logged_comms, comm->id, NULL) =
               message_log_copy(&logged, sizeof logged);
}

const struct logged_comm *message_log_comm_of(const struct comm *comm) {
    const struct logged_comm **logged = map_find(&logged_comms, comm->id);
    if (!logged)
        report_fatal("the program has used a communicator after freeing it");
    return *logged;
}

const struct comm *message_log_first_comm(void) {
    return first_comm;
}

static void empty(void) {
    BUFFER_EACH(&retired_types, MPI_Datatype, real)
        PMPI_Type_free(real);
    arena.size = operations.size = retired_types.size = near_ranks.size = charged = 0;
    map_release(&logged_comms);
    first_comm = NULL;
}

bool message_log_begin(void) {
    limit = budget_for_messages();
    if (touched > limit + HUGE_PAGE)
        message_log_release();
    empty();
    for (int rank = 0; settings.failure_unit == UNIT_NODE && rank < job.size; rank++)
        BUFFER_PUSH(&near_ranks, bool, process_map_shares_node_with(rank));
    struct comm **end = &first_comm;
    for (const struct comm *comm = comms_first(); comm; comm = comm->next) {
        struct logged_comm *logged = message_log_add_comm(comm);
        if (!logged)
            return false;
        logged->is_from_checkpoint = true;
        *end = logged->comm;
        end = &logged->comm->next;
    }
    return true;
}

void message_log_release(void) {
    empty();
    buffer_release(&arena);
    touched = 0;
    buffer_release(&operations);
}

bool message_log_is_near(int rank) {
    return near_ranks.size && *BUFFER_AT(&near_ranks, bool, rank);
}

void message_log_keep_briefly(struct operation *send) {
    if (send->size > LARGEST_EAGER)
        return;
    if (!ring.size)
        buffer_extend(&ring, RING_BYTES);
    if (ring_end % RING_BYTES + send->size > RING_BYTES)
        ring_end += -ring_end % RING_BYTES;
    send->place = ring_end;
    send->data = ring.data + ring_end % RING_BYTES;
    ring_end += send->size;
}

bool message_log_has_data(const struct operation *send) {
    return send->data && (!send->is_near || ring_end - send->place <= RING_BYTES);
}

void message_log_retire_type(MPI_Datatype *real) {
    if (message_log_mode != MESSAGE_LOG_RECORDING) {
        PMPI_Type_free(real);
        return;
    }
    BUFFER_PUSH(&retired_types, MPI_Datatype, *real);
    charged += BYTES_OF_A_TYPE;
}
