#include "mpi/comms.h"

#include "base/map.h"
#include "base/report.h"
#include "recover/job.h"
#include "state/globals.h"
#include "state/heap.h"

#include <mpi-ext.h>

struct real_comm {
    MPI_Comm handle;
    uint64_t collectives; // counts its creation too
};

static struct {
    struct comm *first;
    struct comm *world;
    struct comm *self;
} saved;

static struct map reals = MAP_OF(struct real_comm);

void comms_start(void) {
    GLOBALS_ADD_OWN(saved);
}

static void attach(const struct comm *comm, MPI_Comm real) {
    *(struct real_comm *)map_insert(&reals, comm->id, NULL) = (struct real_comm){real, 1};
}

static struct comm *create(uint64_t id, uint64_t round, const int *members, int size) {
    struct comm *comm =
        heap_allocate_for_runtime(sizeof *comm + (size_t)size * sizeof(int), type_bytes->number);
    comm->id = id | 1;
    comm->round = round;
    comm->size = size;
    for (int i = 0; i < size; i++) {
        comm->members[i] = members ? members[i] : i;
        if (comm->members[i] == job.rank)
            comm->rank = i;
    }
    struct comm **place = &saved.first;
    while (*place && (*place)->round < round)
        place = &(*place)->next;
    comm->next = *place;
    return *place = comm;
}

bool comms_open(void) {
    saved.world = create(0, 0, NULL, job.size);
    saved.self = create(hash_mix(0, (uint64_t)job.rank), 1, &job.rank, 1);
    return job.phase != PHASE_LIVE || comms_rebuild();
}

uint64_t comms_free_round(void) {
    const struct comm *last = saved.first;
    while (last->next)
        last = last->next;
    return last->round + 1;
}

struct comm *comms_add(struct comm *parent, const int *members, int size, uint64_t round,
                       MPI_Comm real) {
    uint64_t id = hash_mix(hash_mix(parent->id, parent->children), (uint64_t)members[0]);
    struct comm *comm = create(id, round, members, size);
    comm->returns_errors = parent->returns_errors;
    if (real != MPI_COMM_NULL)
        attach(comm, real);
    return comm;
}

void comms_remove(struct comm *comm) {
    if (job.phase == PHASE_LIVE) {
        PMPI_Comm_free(&((struct real_comm *)map_find(&reals, comm->id))->handle);
        map_remove(&reals, comm->id);
    }
    struct comm **place = &saved.first;
    while (*place != comm)
        place = &(*place)->next;
    *place = comm->next;
    heap_free(comm);
}

struct comm *comm_of(MPI_Comm handle, const char *call) {
    struct comm *comm = handle == MPI_COMM_WORLD  ? saved.world
                        : handle == MPI_COMM_SELF ? saved.self
                                                  : (struct comm *)handle;
    if (!saved.world || job.finished)
        report_fatal("%s was called %s", call,
                     job.finished ? "after MPI_Finalize" : "before MPI_Init");
    if (!heap_contains(comm))
        report_fatal("%s was given %s", call,
                     handle == MPI_COMM_NULL ? "MPI_COMM_NULL" : "an invalid communicator");
    return comm;
}

static struct real_comm *real_of(const struct comm *comm) {
    struct real_comm *real = map_find(&reals, comm->id);
    if (!real)
        report_fatal("the program has used a communicator after freeing it");
    return real;
}

MPI_Comm comm_real(const struct comm *comm) {
    return real_of(comm)->handle;
}

MPI_Comm comm_real_for_collective(const struct comm *comm) {
    struct real_comm *real = real_of(comm);
    real->collectives++;
    return real->handle;
}

uint64_t comms_collective_balance(void) {
    uint64_t balance = 0;
    for (const struct comm *comm = saved.first; comm; comm = comm->next) {
        uint64_t weight = comm->rank ? 1 : 1 - (uint64_t)comm->size;
        balance += hash_mix(comm->id, real_of(comm)->collectives) * weight;
    }
    return balance;
}

void comms_revoke(void) {
    size_t cursor = 0;
    for (const struct real_comm *real; (real = map_next(&reals, &cursor));)
        PMPIX_Comm_revoke(real->handle);
}

// Each round is one split of the whole job. MPI_Comm_create_group would need only the members, but
// Open MPI's never returns if one of them dies.
static bool build_all(void) {
    for (const struct comm *next = saved.first;;) {
        int64_t round = next ? (int64_t)next->round : INT64_MAX;
        if (PMPI_Allreduce(MPI_IN_PLACE, &round, 1, MPI_INT64_T, MPI_MIN, job.ranks) != MPI_SUCCESS)
            return false;
        if (round == INT64_MAX)
            return true;
        bool takes_part = next && next->round == (uint64_t)round;
        MPI_Comm real;
        if (PMPI_Comm_split(job.ranks, takes_part ? next->members[0] : MPI_UNDEFINED,
                            takes_part ? next->rank : 0, &real) != MPI_SUCCESS)
            return false;
        if (takes_part) {
            attach(next, real);
            next = next->next;
        }
    }
}

bool comms_rebuild(void) {
    size_t cursor = 0;
    for (struct real_comm *real; (real = map_next(&reals, &cursor));)
        PMPI_Comm_free(&real->handle);
    map_release(&reals);
    return build_all();
}
