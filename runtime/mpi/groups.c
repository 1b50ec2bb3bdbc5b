// Also the questions about a communicator's members.
#include "mpi/groups.h"

#include "mpi/call.h"
#include "state/heap.h"

#include <stdlib.h>
#include <string.h>

const struct group *group_of(MPI_Group handle, const char *call) {
    static const struct group empty;
    if (handle == MPI_GROUP_EMPTY)
        return &empty;
    if (!handle_is_own(handle))
        report_fatal("%s was given an invalid group", call);
    return handle_object(handle);
}

int group_rank_of(const struct group *group, int member) {
    for (int i = 0; i < group->size; i++)
        if (group->members[i] == member)
            return i;
    return MPI_UNDEFINED;
}

// For each rank of the job, its place among `members` plus 1, or 0. The caller frees the table.
static int *index_members(const int *members, int size) {
    int *places = checked_calloc((size_t)job.size, sizeof *places);
    for (int i = 0; i < size; i++)
        places[members[i]] = i + 1;
    return places;
}

static int make_group(const int *members, size_t size, MPI_Group *made) {
    *made = MPI_GROUP_EMPTY;
    if (size) {
        struct group *group = HEAP_NEW(struct group, size, size * sizeof *members);
        group->size = (int)size;
        memcpy(group->members, members, size * sizeof *members);
        *made = handle_for(group);
    }
    return MPI_SUCCESS;
}

static int finish_group(struct buffer *members, MPI_Group *made) {
    make_group(BUFFER_AT(members, int, 0), BUFFER_COUNT(members, int), made);
    buffer_release(members);
    return MPI_SUCCESS;
}

// Appends the members of `group` that are among `others`, or those that are not.
static void select_members(struct buffer *chosen, const struct group *group, const int *others,
                           int other_count, bool among) {
    int *places = index_members(others, other_count);
    for (int i = 0; i < group->size; i++)
        if ((places[group->members[i]] != 0) == among)
            BUFFER_PUSH(chosen, int, group->members[i]);
    free(places);
}

static int combine(const char *call, MPI_Group first, MPI_Group second, bool among,
                   MPI_Group *made) {
    const struct group *others = group_of(second, call);
    struct buffer chosen = {0};
    select_members(&chosen, group_of(first, call), others->members, others->size, among);
    return finish_group(&chosen, made);
}

int MPI_Group_intersection(MPI_Group first, MPI_Group second, MPI_Group *made) {
    return combine(__func__, first, second, true, made);
}

int MPI_Group_difference(MPI_Group first, MPI_Group second, MPI_Group *made) {
    return combine(__func__, first, second, false, made);
}

int MPI_Group_union(MPI_Group first, MPI_Group second, MPI_Group *made) {
    const struct group *group = group_of(first, __func__);
    struct buffer chosen = {0};
    buffer_append(&chosen, group->members, (size_t)group->size * sizeof(int));
    select_members(&chosen, group_of(second, __func__), group->members, group->size, false);
    return finish_group(&chosen, made);
}

static int member_at(const struct group *group, int rank, const char *call) {
    if (rank < 0 || rank >= group->size)
        call_check(MPI_ERR_RANK, NULL, call);
    return group->members[rank];
}

// Takes `count` single ranks, or as many triples of first, last and stride.
static int pick(const char *call, MPI_Group handle, int count, const int *ranks, int ranges[][3],
                bool excludes, MPI_Group *made) {
    const struct group *group = group_of(handle, call);
    struct buffer named = {0}, rest = {0};
    for (int i = 0; i < count; i++) {
        const int *range = ranks ? (const int[3]){ranks[i], ranks[i], 1} : ranges[i];
        if (!range[2])
            call_check(MPI_ERR_ARG, NULL, call);
        for (long rank = range[0]; range[2] > 0 ? rank <= range[1] : rank >= range[1];
             rank += range[2])
            BUFFER_PUSH(&named, int, member_at(group, (int)rank, call));
    }
    if (!excludes)
        return finish_group(&named, made);
    select_members(&rest, group, BUFFER_AT(&named, int, 0), (int)BUFFER_COUNT(&named, int), false);
    buffer_release(&named);
    return finish_group(&rest, made);
}

int MPI_Group_incl(MPI_Group group, int count, const int ranks[], MPI_Group *made) {
    return pick(__func__, group, count, ranks, NULL, false, made);
}

int MPI_Group_excl(MPI_Group group, int count, const int ranks[], MPI_Group *made) {
    return pick(__func__, group, count, ranks, NULL, true, made);
}

int MPI_Group_range_incl(MPI_Group group, int count, int ranges[][3], MPI_Group *made) {
    return pick(__func__, group, count, NULL, ranges, false, made);
}

int MPI_Group_range_excl(MPI_Group group, int count, int ranges[][3], MPI_Group *made) {
    return pick(__func__, group, count, NULL, ranges, true, made);
}

int MPI_Group_size(MPI_Group group, int *size) {
    *size = group_of(group, __func__)->size;
    return MPI_SUCCESS;
}

int MPI_Group_rank(MPI_Group group, int *rank) {
    *rank = group_rank_of(group_of(group, __func__), job.rank);
    return MPI_SUCCESS;
}

int MPI_Group_translate_ranks(MPI_Group from, int count, const int ranks[], MPI_Group to,
                              int translated[]) {
    const struct group *source = group_of(from, __func__), *target = group_of(to, __func__);
    int *places = index_members(target->members, target->size);
    for (int i = 0; i < count; i++) {
        int place = ranks[i] == MPI_PROC_NULL ? 0 : places[member_at(source, ranks[i], __func__)];
        translated[i] = ranks[i] == MPI_PROC_NULL ? MPI_PROC_NULL
                        : place                   ? place - 1
                                                  : MPI_UNDEFINED;
    }
    free(places);
    return MPI_SUCCESS;
}

static int compare_members(const int *a, int a_size, const int *b, int b_size) {
    int result = a_size == b_size ? MPI_IDENT : MPI_UNEQUAL;
    int *places = index_members(b, b_size);
    for (int i = 0; result != MPI_UNEQUAL && i < a_size; i++)
        if (a[i] != b[i])
            result = places[a[i]] ? MPI_SIMILAR : MPI_UNEQUAL;
    free(places);
    return result;
}

int MPI_Group_compare(MPI_Group first, MPI_Group second, int *result) {
    const struct group *a = group_of(first, __func__), *b = group_of(second, __func__);
    *result = compare_members(a->members, a->size, b->members, b->size);
    return MPI_SUCCESS;
}

int MPI_Group_free(MPI_Group *group) {
    if (group_of(*group, __func__)->size)
        heap_free(handle_object(*group));
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}

int MPI_Comm_group(MPI_Comm handle, MPI_Group *made) {
    const struct comm *comm = comm_of(handle, __func__);
    return make_group(comm->members, (size_t)comm->size, made);
}

int MPI_Comm_remote_group(MPI_Comm handle, MPI_Group *made) {
    const struct comm *comm = comm_of(handle, __func__);
    make_group(comm->members + comm->size, (size_t)comm->remote_size, made);
    return call_check(comm->remote_size ? MPI_SUCCESS : MPI_ERR_COMM, comm, __func__);
}

int MPI_Comm_rank(MPI_Comm handle, int *rank) {
    *rank = comm_of(handle, __func__)->rank;
    return MPI_SUCCESS;
}

int MPI_Comm_size(MPI_Comm handle, int *size) {
    *size = comm_of(handle, __func__)->size;
    return MPI_SUCCESS;
}

int MPI_Comm_remote_size(MPI_Comm handle, int *size) {
    const struct comm *comm = comm_of(handle, __func__);
    *size = comm->remote_size;
    return call_check(comm->remote_size ? MPI_SUCCESS : MPI_ERR_COMM, comm, __func__);
}

int MPI_Comm_test_inter(MPI_Comm handle, int *is_inter) {
    *is_inter = comm_of(handle, __func__)->remote_size > 0;
    return MPI_SUCCESS;
}

int MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int *result) {
    const struct comm *a = comm_of(first, __func__), *b = comm_of(second, __func__);
    int local = compare_members(a->members, a->size, b->members, b->size);
    int remote =
        compare_members(a->members + a->size, a->remote_size, b->members + b->size, b->remote_size);
    *result = local == MPI_IDENT || remote == MPI_UNEQUAL ? remote : local;
    if (*result == MPI_IDENT && a != b)
        *result = MPI_CONGRUENT;
    return MPI_SUCCESS;
}
