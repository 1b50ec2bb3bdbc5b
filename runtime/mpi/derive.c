#include "mpi/derive.h"

#include "mpi/attributes.h"
#include "mpi/call.h"
#include "mpi/errors.h"
#include "mpi/groups.h"
#include "mpi/hooks.h"
#include "mpi/info.h"
#include "mpi/progress.h"
#include "mpi/requests.h"
#include "mpi/topologies.h"
#include "state/heap.h"
#include "ulfm/team.h"

#include <math.h>
#include <stdlib.h>

// What the set-up log holds of a new communicator, ahead of its members.
struct outline {
    uint64_t round;
    int size;
    int remote_size;
};

// This also makes sure that all members have the communicator before any uses it: one that lacks it
// could not revoke it. For the same reason the wait looks out for failures itself.
static int agree_on_round(MPI_Comm real, uint64_t *round) {
    if (real == MPI_COMM_NULL)
        return MPI_SUCCESS;
    int is_inter;
    PMPI_Comm_test_inter(real, &is_inter);
    // Each group of an intercommunicator gets the other's result.
    for (int pass = 0; pass <= is_inter; pass++) {
        uint64_t *values = checked_calloc(2, sizeof *values);
        values[0] = *round;
        MPI_Request request = MPI_REQUEST_NULL;
        if (PMPI_Iallreduce(values, values + 1, 1, MPI_INT64_T, MPI_MAX, real, &request) !=
                MPI_SUCCESS ||
            BLOCKING(team_await(&request, HUGE_VAL)) != ARRIVED) {
            ulfm_revoke(real);
            requests_abandon(request, values);
            return ULFM_ERR_PROC_FAILED;
        }
        *round = values[1] > *round ? values[1] : *round;
        free(values);
    }
    return MPI_SUCCESS;
}

static void list_members(int (*get_group)(MPI_Comm, MPI_Group *), MPI_Comm real, int size,
                         int *members) {
    int *ranks = checked_calloc((size_t)size, sizeof *ranks);
    for (int i = 0; i < size; i++)
        ranks[i] = i;
    MPI_Group group, all;
    get_group(real, &group);
    PMPI_Comm_group(team.ranks, &all);
    PMPI_Group_translate_ranks(group, size, ranks, all, members);
    PMPI_Group_free(&group);
    PMPI_Group_free(&all);
    free(ranks);
}

static struct comm *describe(const char *call, const struct comm *parent, MPI_Comm real,
                             uint64_t round) {
    // Code that runs on during a rollback needs some communicator.
    if (phase_now() == PHASE_UNWINDING)
        return comm_hold(comm_of(comm_handle(parent), call));
    struct outline outline = {0};
    if (real != MPI_COMM_NULL) {
        int is_inter;
        PMPI_Comm_test_inter(real, &is_inter);
        PMPI_Comm_size(real, &outline.size);
        if (is_inter)
            PMPI_Comm_remote_size(real, &outline.remote_size);
        outline.round = round;
    }
    call_log_bytes(call, parent->id, &outline, sizeof outline);
    if (!outline.size)
        return NULL;

    size_t count = (size_t)outline.size + (size_t)outline.remote_size;
    int *members = checked_calloc(count, sizeof *members);
    if (real != MPI_COMM_NULL)
        list_members(PMPI_Comm_group, real, outline.size, members);
    if (real != MPI_COMM_NULL && outline.remote_size)
        list_members(PMPI_Comm_remote_group, real, outline.remote_size, members + outline.size);
    call_log_bytes(call, parent->id, members, count * sizeof *members);
    struct comm *comm = comms_add(members, outline.size, outline.remote_size, outline.round, real);
    free(members);
    comm->errhandler = errors_hold(parent->errhandler);
    comm->topology = topology_describe(call, real);
    return comm;
}

static uint64_t propose_round(void) {
    if (!mpi_lock_has_suspended())
        return comms_free_round();
    logger->forgo("rank %d made a communicator while another thread was in MPI", job.rank);
    return comms_unique_round();
}

int derive_adopt(const char *call, const struct comm *parent, int error, MPI_Comm real,
                 MPI_Comm *made) {
    uint64_t round = propose_round();
    error = call_check(error ? error : agree_on_round(real, &round), parent, call);
    *made = error ? MPI_COMM_NULL : comm_handle(describe(call, parent, real, round));
    return error;
}

// A `round` that is not 0 has been agreed on before.
static int make(const struct comm *parent, const struct making *making, MPI_Comm *real,
                uint64_t *round) {
    MPI_Comm from = comm_real_for_collective(parent);
    int error = BLOCKING(making->is_dup ? PMPI_Comm_dup(from, real)
                                        : PMPI_Comm_split(from, making->colour, making->key, real));
    if (!*round)
        *round = propose_round();
    return error ? error : agree_on_round(*real, round);
}

static int derive(const char *call, const struct comm *parent, struct making making,
                  MPI_Comm *handle) {
    MPI_Comm real = MPI_COMM_NULL;
    uint64_t round = 0;
    int error;
    logger->begin_making();
    do
        error = call_is_live() ? make(parent, &making, &real, &round) : MPI_SUCCESS;
    while (call_is_interrupted(error));
    *handle = MPI_COMM_NULL;
    error = call_check(comm_end_collective(parent, error, call), parent, call);
    if (error)
        return error;
    const struct comm *made = describe(call, parent, real, round);
    logger->end_making(parent, making, made);
    *handle = comm_handle(made);
    return MPI_SUCCESS;
}

struct comm *derive_private(const char *call, const struct comm *parent) {
    MPI_Comm made;
    derive(call, parent, (struct making){.is_dup = true}, &made);
    return phase_now() == PHASE_UNWINDING ? NULL : comm_find(made, call);
}

bool derive_again(const struct comm *parent, const struct making *making) {
    MPI_Comm real;
    uint64_t round = making->made ? making->made->round : 0;
    if (make(parent, making, &real, &round) != MPI_SUCCESS)
        return false;
    if (making->made)
        comm_attach_real(making->made, real);
    return true;
}

int MPI_Comm_split(MPI_Comm handle, int colour, int key, MPI_Comm *made) {
    IN_RUNTIME;
    const struct comm *parent = COMM_OR_RAISE(handle, __func__);
    return derive(__func__, parent, (struct making){.colour = colour, .key = key}, made);
}

int MPI_Comm_split_type(MPI_Comm handle, int kind, int key, MPI_Info info, MPI_Comm *made) {
    IN_RUNTIME;
    const struct comm *parent = COMM_OR_RAISE(handle, __func__);
    REAL_INFO(hints, info);
    return DERIVE(Comm_split_type, parent, made, kind, key, hints.handle);
}

int MPI_Comm_dup(MPI_Comm handle, MPI_Comm *made) {
    IN_RUNTIME;
    const struct comm *parent = COMM_OR_RAISE(handle, __func__);
    int error = derive(__func__, parent, (struct making){.is_dup = true}, made);
    if (*made == MPI_COMM_NULL || *made == handle)
        return error;
    error = attributes_copy(handle, *made);
    if (!error)
        return MPI_SUCCESS;
    MPI_Comm_free(made);
    return call_raise(error, parent, __func__);
}

int MPI_Comm_dup_with_info(MPI_Comm handle, MPI_Info info, MPI_Comm *made) {
    int error = MPI_Comm_dup(handle, made);
    if (!error)
        hints_add(*made, info);
    return error;
}

// A rank whose MPI_Comm_idup has failed cannot revoke the duplicate, in which others may be
// waiting.
static int revoke_after_failure(void) {
    static bool is_inside;
    if (is_inside || !team_has_news || job_is_repairing() || job_has_finished() || !call_is_live())
        return 0;
    IN_RUNTIME;
    is_inside = true;
    if (team_needs_repair())
        comms_revoke();
    is_inside = false;
    return 0;
}

static struct comm *describe_duplicate(MPI_Comm handle, const struct comm *parent) {
    uint64_t round = comms_round_of_child(parent, attributes_count_duplicate(handle));
    struct comm *child =
        comms_add(parent->members, parent->size, parent->remote_size, round, MPI_COMM_NULL);
    child->errhandler = errors_hold(parent->errhandler);
    child->topology = topology_copy(parent->topology);
    if (call_is_live())
        comm_attach_real(child, MPI_COMM_NULL);
    return child;
}

int MPI_Comm_idup(MPI_Comm handle, MPI_Comm *made, MPI_Request *started) {
    IN_RUNTIME;
    static bool is_hooked;
    is_hooked = is_hooked || (settings.spares && progress_add_hook(revoke_after_failure));
    const struct comm *parent = COMM_OR_RAISE(handle, __func__);
    logger->forgo("rank %d called %s", job.rank, __func__);
    struct comm *child = describe_duplicate(handle, parent);
    *made = comm_handle(child);
    struct request *request =
        request_open(__func__, REQUEST_OTHER, child, (struct output){0}, false);
    request_activate(request);
    request->makes_comm = call_is_live();
    request->memory[0] = checked_calloc(1, sizeof(MPI_Comm));
    int error =
        REAL_CALL(Comm_idup, comm_real_for_collective(parent), request->memory[0], &request->real);
    error = request_hand_out(comm_end_collective(parent, error, __func__), request, started);
    if (!error && (error = attributes_copy(handle, *made)))
        call_raise(error, parent, __func__);
    return error;
}

#if HAS_MPI_4_CALLS
int MPI_Comm_idup_with_info(MPI_Comm handle, MPI_Info info, MPI_Comm *made, MPI_Request *started) {
    int error = MPI_Comm_idup(handle, made, started);
    if (!error)
        hints_add(*made, info);
    return error;
}
#endif

int MPI_Comm_set_info(MPI_Comm handle, MPI_Info info) {
    COMM_OR_RAISE(handle, __func__);
    hints_add(handle, info);
    return MPI_SUCCESS;
}

int MPI_Comm_get_info(MPI_Comm handle, MPI_Info *info) {
    COMM_OR_RAISE(handle, __func__);
    return hints_get(handle, info);
}

static void free_real_group(MPI_Group *real) {
    if (*real != MPI_GROUP_EMPTY)
        PMPI_Group_free(real);
}

#define REAL_GROUP(name, group, parent)                                                            \
    MPI_Group name __attribute__((cleanup(free_real_group))) = realize_group(group, parent)

static MPI_Group realize_group(const struct group *group, const struct comm *parent) {
    MPI_Group all, parents, chosen = MPI_GROUP_EMPTY;
    if (!call_is_live() || !group->size)
        return chosen;
    // MPICH 4.0 crashes unless it has been asked for the parent's group.
    PMPI_Comm_group(comm_real(parent), &parents);
    PMPI_Comm_group(team.ranks, &all);
    PMPI_Group_incl(all, group->size, group->members, &chosen);
    PMPI_Group_free(&parents);
    PMPI_Group_free(&all);
    return chosen;
}

int MPI_Comm_create(MPI_Comm handle, MPI_Group members, MPI_Comm *made) {
    IN_RUNTIME;
    const struct comm *parent = COMM_OR_RAISE(handle, __func__);
    const struct group *group = GROUP_OR_RAISE(members, parent, __func__);
    // MPICH 4.0 splits an intercommunicator wrongly if a leader is left out.
    if (parent->remote_size && !RESIL_HAS_ULFM) {
        REAL_GROUP(chosen, group, parent);
        return DERIVE(Comm_create, parent, made, chosen);
    }
    int rank = group_rank_of(group, job.rank);
    int colour = rank == MPI_UNDEFINED ? rank : parent->remote_size ? 0 : group->members[0];
    return derive(__func__, parent, (struct making){.colour = colour, .key = rank}, made);
}

static int create_among(const char *call, const struct comm *parent, const struct group *group,
                        int tag, MPI_Comm *made) {
    int error = MPI_SUCCESS;
    MPI_Comm real = MPI_COMM_NULL;
    logger->forgo("rank %d called %s", job.rank, call);
    if (call_is_live() && group_rank_of(group, job.rank) != MPI_UNDEFINED) {
        MPI_Comm from = comm_real(parent);
        REAL_GROUP(chosen, group, parent);
        error = BLOCKING(PMPI_Comm_create_group(from, chosen, tag, &real));
    }
    return derive_adopt(call, parent, call_result(error, call), real, made);
}

int MPI_Comm_create_group(MPI_Comm handle, MPI_Group members, int tag, MPI_Comm *made) {
    IN_RUNTIME;
    const struct comm *parent = COMM_OR_RAISE(handle, __func__);
    return create_among(__func__, parent, GROUP_OR_RAISE(members, parent, __func__), tag, made);
}

#if HAS_MPI_4_CALLS
static int tag_for(const char *text) {
    return comms_private_tag(PRIVATE_MAKING, hash_text(text));
}

int MPI_Comm_create_from_group(MPI_Group members, const char *tag, MPI_Info hints,
                               MPI_Errhandler handler, MPI_Comm *made) {
    IN_RUNTIME;
    (void)hints;
    const struct group *group = group_find(members);
    *made = MPI_COMM_NULL;
    if (!group)
        return errors_raise(handler, made, MPI_ERR_GROUP, __func__);
    int error = create_among(__func__, comms_private(), group, tag_for(tag), made);
    return *made == MPI_COMM_NULL ? error : MPI_Comm_set_errhandler(*made, handler);
}

int MPI_Intercomm_create_from_groups(MPI_Group members, int leader, MPI_Group remote_members,
                                     int remote_leader, const char *tag, MPI_Info hints,
                                     MPI_Errhandler handler, MPI_Comm *made) {
    IN_RUNTIME;
    const struct group *remote = group_find(remote_members);
    *made = MPI_COMM_NULL;
    if (members == MPI_GROUP_EMPTY || remote_members == MPI_GROUP_EMPTY)
        return MPI_SUCCESS;
    MPI_Comm local;
    int error = MPI_Comm_create_from_group(members, tag, hints, handler, &local);
    if (local == MPI_COMM_NULL)
        return error;
    bool is_known = remote && remote_leader >= 0 && remote_leader < remote->size;
    error = MPI_Intercomm_create(local, leader, comm_handle(comms_private()),
                                 is_known ? remote->members[remote_leader] : MPI_UNDEFINED,
                                 tag_for(tag), made);
    MPI_Comm_free(&local);
    return error;
}
#endif

int MPI_Intercomm_create(MPI_Comm handle, int leader, MPI_Comm bridge, int remote_leader, int tag,
                         MPI_Comm *made) {
    IN_RUNTIME;
    const struct comm *local = COMM_OR_RAISE(handle, __func__);
    const struct comm *peers = local->rank == leader ? COMM_OR_RAISE(bridge, __func__) : NULL;
    MPI_Comm real_bridge = peers && call_is_live() ? comm_real(peers) : MPI_COMM_NULL;
    return DERIVE(Intercomm_create, local, made, leader, real_bridge, remote_leader, tag);
}

int MPI_Intercomm_merge(MPI_Comm handle, int is_high, MPI_Comm *made) {
    IN_RUNTIME;
    const struct comm *parent = COMM_OR_RAISE(handle, __func__);
    return DERIVE(Intercomm_merge, parent, made, is_high);
}

int MPI_Comm_free(MPI_Comm *handle) {
    IN_RUNTIME;
    struct comm *comm = COMM_OR_RAISE(*handle, __func__);
    if (*handle == MPI_COMM_WORLD || *handle == MPI_COMM_SELF)
        return call_check(MPI_ERR_COMM, comm, __func__);
    int error = attributes_clear(*handle);
    if (error)
        return call_raise(error, comm, __func__);
    hints_clear(*handle);
    comm_release(comm);
    *handle = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

// All processes belong to one job, so there is no connection to end.
int MPI_Comm_disconnect(MPI_Comm *handle) {
    return MPI_Comm_free(handle);
}

int MPI_Comm_get_parent(MPI_Comm *parent) {
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}
