#include "mpi/derive.h"

#include "mpi/call.h"

#include <stdlib.h>

static int *members_of(MPI_Comm real, int size) {
    int *members = checked_calloc(2 * (size_t)size, sizeof *members), *ranks = members + size;
    if (real == MPI_COMM_NULL)
        return members;
    MPI_Group group, all;
    for (int i = 0; i < size; i++)
        ranks[i] = i;
    PMPI_Comm_group(real, &group);
    PMPI_Comm_group(job.ranks, &all);
    PMPI_Group_translate_ranks(group, size, ranks, all, members);
    PMPI_Group_free(&group);
    PMPI_Group_free(&all);
    return members;
}

// `real` is what the real call made, if the process is live.
static struct comm *adopt(const char *call, struct comm *parent, int error, MPI_Comm real) {
    call_check(error, NULL, call);
    // This also makes sure that all members have the communicator before any uses it: one that
    // lacks it could not revoke it.
    uint64_t round = comms_free_round();
    if (call_is_live())
        call_check(PMPI_Allreduce(MPI_IN_PLACE, &round, 1, MPI_INT64_T, MPI_MAX, comm_real(parent)),
                   NULL, call);
    call_log_bytes(call, parent->id, &round, sizeof round);
    int size = 0;
    if (real != MPI_COMM_NULL)
        PMPI_Comm_size(real, &size);
    call_log_bytes(call, parent->id, &size, sizeof size);
    parent->children++;
    int *members = members_of(real, size);
    call_log_bytes(call, parent->id, members, (size_t)size * sizeof *members);
    struct comm *comm = size ? comms_add(parent, members, size, round, real) : NULL;
    free(members);
    return comm;
}

struct comm *derive_by_split(const char *call, struct comm *parent, int colour, int key) {
    IN_RUNTIME;
    MPI_Comm real = MPI_COMM_NULL;
    int error =
        call_is_live() ? PMPI_Comm_split(comm_real_for_collective(parent), colour, key, &real) : 0;
    return adopt(call, parent, error, real);
}

int MPI_Comm_split(MPI_Comm parent, int colour, int key, MPI_Comm *made) {
    *made = comm_handle(derive_by_split(__func__, comm_of(parent, __func__), colour, key));
    return MPI_SUCCESS;
}

int MPI_Comm_dup(MPI_Comm handle, MPI_Comm *made) {
    struct comm *parent = comm_of(handle, __func__);
    struct comm *comm = derive_by_split(__func__, parent, 0, parent->rank);
    if (comm)
        comm->grid = parent->grid;
    *made = comm_handle(comm);
    return MPI_SUCCESS;
}

int MPI_Comm_split_type(MPI_Comm handle, int kind, int key, MPI_Info info, MPI_Comm *made) {
    IN_RUNTIME;
    struct comm *parent = comm_of(handle, __func__);
    MPI_Comm real = MPI_COMM_NULL;
    int error = call_is_live()
                    ? PMPI_Comm_split_type(comm_real_for_collective(parent), kind, key, info, &real)
                    : MPI_SUCCESS;
    *made = comm_handle(adopt(__func__, parent, error, real));
    return MPI_SUCCESS;
}

int MPI_Comm_free(MPI_Comm *handle) {
    IN_RUNTIME;
    if (*handle == MPI_COMM_WORLD || *handle == MPI_COMM_SELF)
        return call_check(MPI_ERR_COMM, NULL, __func__);
    comms_remove(comm_of(*handle, __func__));
    *handle = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int MPI_Comm_rank(MPI_Comm handle, int *rank) {
    *rank = comm_of(handle, __func__)->rank;
    return MPI_SUCCESS;
}

int MPI_Comm_size(MPI_Comm handle, int *size) {
    *size = comm_of(handle, __func__)->size;
    return MPI_SUCCESS;
}

int MPI_Comm_test_inter(MPI_Comm handle, int *is_inter) {
    comm_of(handle, __func__);
    *is_inter = false;
    return MPI_SUCCESS;
}

static bool holds(const struct comm *comm, int member) {
    for (int i = 0; i < comm->size; i++)
        if (comm->members[i] == member)
            return true;
    return false;
}

int MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int *result) {
    const struct comm *a = comm_of(first, __func__), *b = comm_of(second, __func__);
    *result = a == b ? MPI_IDENT : a->size == b->size ? MPI_CONGRUENT : MPI_UNEQUAL;
    for (int i = 0; *result != MPI_UNEQUAL && i < a->size; i++)
        if (a->members[i] != b->members[i])
            *result = holds(b, a->members[i]) ? MPI_SIMILAR : MPI_UNEQUAL;
    return MPI_SUCCESS;
}

int MPI_Comm_set_errhandler(MPI_Comm handle, MPI_Errhandler handler) {
    comm_of(handle, __func__)->returns_errors = handler == MPI_ERRORS_RETURN;
    return MPI_SUCCESS;
}

int MPI_Comm_get_errhandler(MPI_Comm handle, MPI_Errhandler *handler) {
    *handler = comm_of(handle, __func__)->returns_errors ? MPI_ERRORS_RETURN : MPI_ERRORS_ARE_FATAL;
    return MPI_SUCCESS;
}

// Only the predefined handlers exist, since MPI_Comm_create_errhandler is refused.
int MPI_Errhandler_free(MPI_Errhandler *handler) {
    *handler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

// Likewise only the predefined attributes.
int MPI_Comm_get_attr(MPI_Comm handle, int key, void *value, int *found) {
    IN_RUNTIME;
    return call_check(PMPI_Comm_get_attr(MPI_COMM_WORLD, key, value, found),
                      comm_of(handle, __func__), __func__);
}
