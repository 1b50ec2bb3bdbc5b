#include "mpi/comms.h"

#include "mpi/call.h"
#include "mpi/errors.h"
#include "mpi/hooks.h"
#include "mpi/topologies.h"
#include "state/globals.h"
#include "state/heap.h"
#include "ulfm/team.h"

bool comms_are_finalized;

struct real_comm {
    MPI_Comm handle;
    uint64_t collectives; // counts its creation too
};

static struct {
    struct comm *first;
    struct comm *world;
    struct comm *self;
} saved;

// Most rounds are small numbers, so that few splits rebuild many communicators. Those above the
// private one are each used once.
#define PRIVATE_ROUND ((uint64_t)1 << 40)

static struct {
    uint64_t least_free;
    uint64_t proposed;
} rounds;

static struct map reals = MAP_OF(struct real_comm);

void comms_start(void) {
    GLOBALS_ADD_OWN("the communicators", saved);
    GLOBALS_ADD_OWN("the rounds of communicators", rounds);
}

void comm_attach_real(const struct comm *comm, MPI_Comm real) {
    *(struct real_comm *)map_insert(&reals, comm->id, NULL) = (struct real_comm){real, 1};
}

// The one member that both groups of an intercommunicator name.
static int leader_of(const struct comm *comm) {
    int local = comm->members[0], remote = comm->members[comm->remote_size ? comm->size : 0];
    return local < remote ? local : remote;
}

struct comm *comms_add(const int *members, int size, int remote_size, uint64_t round,
                       MPI_Comm real) {
    // The set-up of format 1 has made no private one, and its replay must get the same handles.
    struct comm *comm =
        heap_allocate_for_runtime(round == PRIVATE_ROUND ? HEAP_TRAFFIC_ZONE : HEAP_RUNTIME_ZONE,
                                  sizeof *comm + (size_t)(size + remote_size) * sizeof(int),
                                  offsetof(struct comm, FIRST_NUMBER(errhandler, id)));
    *comm = (struct comm){.errhandler = MPI_ERRORS_ARE_FATAL,
                          .round = round,
                          .holds = 1,
                          .size = size,
                          .remote_size = remote_size};
    for (int i = 0; i < size + remote_size; i++) {
        comm->members[i] = members ? members[i] : i;
        if (comm->members[i] == job.rank)
            comm->rank = i;
    }
    comm->id = hash_mix(hash_mix(0, round), (uint64_t)leader_of(comm)) | 1;
    if (real != MPI_COMM_NULL)
        comm_attach_real(comm, real);
    struct comm **place = &saved.first;
    while (*place && (*place)->round < round)
        place = &(*place)->next;
    comm->next = *place;
    return *place = comm;
}

struct comm *comms_private(void) {
    struct comm *comm = saved.first;
    while (comm && comm->round != PRIVATE_ROUND)
        comm = comm->next;
    return comm ? comm : comms_add(NULL, job.size, 0, PRIVATE_ROUND, MPI_COMM_NULL);
}

int comms_private_tag(enum private_use use, uint64_t number) {
    const int *greatest;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&greatest, &(int){0});
    return (int)(number % (uint64_t)(*greatest / PRIVATE_USES) * PRIVATE_USES + use);
}

bool comms_open(void) {
    saved.world = comms_add(NULL, job.size, 0, 0, MPI_COMM_NULL);
    saved.self = comms_add(&job.rank, 1, 0, 1, MPI_COMM_NULL);
    comms_private();
    return !call_is_live() || comms_rebuild();
}

uint64_t comms_free_round(void) {
    const struct comm *last = saved.first;
    while (last->next && last->next->round < PRIVATE_ROUND)
        last = last->next;
    return last->round < rounds.least_free ? rounds.least_free : last->round + 1;
}

uint64_t comms_unique_round(void) {
    return PRIVATE_ROUND + ++rounds.proposed * (uint64_t)job.size + (uint64_t)job.rank;
}

// No later communicator may have the parent's id, or its children would have these rounds too.
uint64_t comms_round_of_child(const struct comm *parent, uint64_t number) {
    if (parent->round < PRIVATE_ROUND && parent->round >= rounds.least_free)
        rounds.least_free = parent->round + 1;
    return hash_mix(parent->id, number) >> 3 | (uint64_t)1 << 61;
}

static struct real_comm *real_of(const struct comm *comm) {
    struct real_comm *real = map_find(&reals, comm->id);
    if (!real)
        report_fatal("the program has used a communicator after freeing it");
    return real;
}

struct comm *comm_hold(struct comm *comm) {
    comm->holds++;
    return comm;
}

void comm_free_real(const struct comm *comm) {
    MPI_Comm real = comm_real(comm);
    map_remove(&reals, comm->id);
    if (real != MPI_COMM_NULL)
        PMPI_Comm_free(&real);
}

void comm_release(struct comm *comm) {
    if (--comm->holds)
        return;
    logger->free_comm(comm);
    if (phase_now() == PHASE_LIVE || journal_is_revising)
        comm_free_real(comm);
    struct comm **place = &saved.first;
    while (*place != comm)
        place = &(*place)->next;
    *place = comm->next;
    errors_release(comm->errhandler);
    if (comm->topology)
        heap_free(comm->topology);
    heap_free(comm);
}

struct comm *comm_find(MPI_Comm handle, const char *call) {
    if (!saved.world || comms_are_finalized)
        report_fatal("%s was called %s", call,
                     comms_are_finalized ? "after MPI_Finalize" : "before MPI_Init");
    return handle == MPI_COMM_WORLD  ? saved.world
           : handle == MPI_COMM_SELF ? saved.self
           : handle_is_own(handle)   ? handle_object(handle)
                                     : NULL;
}

struct comm *comm_of(MPI_Comm handle, const char *call) {
    struct comm *comm = comm_find(handle, call);
    if (!comm)
        report_fatal(
            "%s was given an invalid communicator; look for one that is null, unset or freed",
            call);
    return comm;
}

MPI_Comm comm_handle(const struct comm *comm) {
    return !comm                 ? MPI_COMM_NULL
           : comm == saved.world ? MPI_COMM_WORLD
           : comm == saved.self  ? MPI_COMM_SELF
                                 : handle_for(comm);
}

struct comm *comms_first(void) {
    return saved.first;
}

MPI_Comm comm_real(const struct comm *comm) {
    return real_of(comm)->handle;
}

MPI_Comm comm_real_for_collective(const struct comm *comm) {
    struct real_comm *real = real_of(comm);
    real->collectives++;
    return real->handle;
}

int comm_end_collective(const struct comm *comm, int error, const char *call) {
    if (error && call_was_rejected(error))
        real_of(comm)->collectives--;
    return call_result(error, call);
}

uint64_t comms_collective_balance(void) {
    uint64_t balance = 0;
    for (const struct comm *comm = saved.first; comm; comm = comm->next) {
        uint64_t members = (uint64_t)comm->size + (uint64_t)comm->remote_size;
        uint64_t weight = leader_of(comm) == job.rank ? 1 - members : 1;
        balance += hash_mix(comm->id, real_of(comm)->collectives) * weight;
    }
    return balance;
}

void comms_revoke(void) {
    size_t cursor = 0;
    for (const struct real_comm *real; (real = map_next(&reals, &cursor));)
        if (real->handle != MPI_COMM_NULL)
            ulfm_revoke(real->handle);
}

// Turns the plain communicator of the local group into what the program has made.
static bool give_shape(const struct comm *comm) {
    enum { BRIDGE_TAG = 1 };
    if (!comm->remote_size && !comm->topology)
        return true;
    MPI_Comm plain = comm_real(comm), shaped;
    int error = comm->topology
                    ? topology_realize(comm->topology, plain, &shaped)
                    : PMPI_Intercomm_create(plain, 0, team.ranks, comm->members[comm->size],
                                            BRIDGE_TAG, &shaped);
    if (error != MPI_SUCCESS)
        return false;
    PMPI_Comm_free(&plain);
    comm_attach_real(comm, shaped);
    return true;
}

// Each round is one split of the whole job. A communicator is used only after the next
// reduction, since a rank that lacks it could not revoke it.
static bool build_all(const struct comm *first) {
    for (const struct comm *next = first, *made = NULL;;) {
        int64_t round = next ? (int64_t)next->round : INT64_MAX;
        if (PMPI_Allreduce(MPI_IN_PLACE, &round, 1, MPI_INT64_T, MPI_MIN, team.ranks) !=
                MPI_SUCCESS ||
            (made && !give_shape(made)))
            return false;
        if (round == INT64_MAX)
            return PMPI_Barrier(team.ranks) == MPI_SUCCESS;
        made = next && next->round == (uint64_t)round ? next : NULL;
        MPI_Comm real;
        if (PMPI_Comm_split(team.ranks, made ? made->members[0] : MPI_UNDEFINED,
                            made ? made->rank : 0, &real) != MPI_SUCCESS)
            return false;
        if (made) {
            comm_attach_real(made, real);
            next = made->next;
        }
    }
}

bool comms_rebuild_from(const struct comm *first) {
    size_t cursor = 0;
    for (struct real_comm *real; (real = map_next(&reals, &cursor));)
        if (real->handle != MPI_COMM_NULL)
            PMPI_Comm_free(&real->handle);
    map_release(&reals);
    return build_all(first);
}

void comms_abandon_real(void) {
    map_release(&reals);
}

bool comms_rebuild(void) {
    comms_private();
    return comms_rebuild_from(saved.first);
}
