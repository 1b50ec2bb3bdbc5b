// Also the questions about a communicator's members.
#include "mpi/groups.h"

#include "mpi/call.h"
#include "state/heap.h"

#include <stdlib.h>
#include <string.h>

const struct group *group_find(MPI_Group handle) {
    static const struct group empty;
    return handle == MPI_GROUP_EMPTY ? &empty
           : handle_is_own(handle)   ? handle_object(handle)
                                     : NULL;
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
    const struct group *others = GROUP_OR_RAISE(second, NULL, call);
    struct buffer chosen = {0};
    select_members(&chosen, GROUP_OR_RAISE(first, NULL, call), others->members, others->size,
                   among);
    return finish_group(&chosen, made);
}

int MPI_Group_intersection(MPI_Group first, MPI_Group second, MPI_Group *made) {
    return combine(__func__, first, second, true, made);
}

int MPI_Group_difference(MPI_Group first, MPI_Group second, MPI_Group *made) {
    return combine(__func__, first, second, false, made);
}

int MPI_Group_union(MPI_Group first, MPI_Group second, MPI_Group *made) {
    const struct group *group = GROUP_OR_RAISE(first, NULL, __func__);
    const struct group *others = GROUP_OR_RAISE(second, NULL, __func__);
    struct buffer chosen = {0};
    buffer_append(&chosen, group->members, (size_t)group->size * sizeof(int));
    select_members(&chosen, others, group->members, group->size, false);
    return finish_group(&chosen, made);
}

// Appends the members from range[0] to range[1], in steps of range[2]. Returns an error.
static int name_members(struct buffer *named, const struct group *group, const int range[3]) {
    if (!range[2])
        return MPI_ERR_ARG;
    for (long rank = range[0]; range[2] > 0 ? rank <= range[1] : rank >= range[1];
         rank += range[2]) {
        if (rank < 0 || rank >= group->size)
            return MPI_ERR_RANK;
        BUFFER_PUSH(named, int, group->members[rank]);
    }
    return MPI_SUCCESS;
}

// Takes `count` single ranks, or as many triples of first, last and stride.
static int pick(const char *call, MPI_Group handle, int count, const int *ranks, int ranges[][3],
                bool excludes, MPI_Group *made) {
    const struct group *group = GROUP_OR_RAISE(handle, NULL, call);
    struct buffer named = {0}, rest = {0};
    for (int i = 0; i < count; i++) {
        int error =
            name_members(&named, group, ranks ? (const int[3]){ranks[i], ranks[i], 1} : ranges[i]);
        if (error) {
            buffer_release(&named);
            return call_raise(error, NULL, call);
        }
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
    *size = GROUP_OR_RAISE(group, NULL, __func__)->size;
    return MPI_SUCCESS;
}

int MPI_Group_rank(MPI_Group group, int *rank) {
    *rank = group_rank_of(GROUP_OR_RAISE(group, NULL, __func__), job.rank);
    return MPI_SUCCESS;
}

int MPI_Group_translate_ranks(MPI_Group from, int count, const int ranks[], MPI_Group to,
                              int translated[]) {
    const struct group *source = GROUP_OR_RAISE(from, NULL, __func__),
                       *target = GROUP_OR_RAISE(to, NULL, __func__);
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL && (ranks[i] < 0 || ranks[i] >= source->size))
            return call_raise(MPI_ERR_RANK, NULL, __func__);
    int *places = index_members(target->members, target->size);
    for (int i = 0; i < count; i++) {
        int place = ranks[i] == MPI_PROC_NULL ? 0 : places[source->members[ranks[i]]];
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
    const struct group *a = GROUP_OR_RAISE(first, NULL, __func__),
                       *b = GROUP_OR_RAISE(second, NULL, __func__);
    *result = compare_members(a->members, a->size, b->members, b->size);
    return MPI_SUCCESS;
}

int MPI_Group_free(MPI_Group *group) {
    if (GROUP_OR_RAISE(*group, NULL, __func__)->size)
        heap_free(handle_object(*group));
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}

int MPI_Comm_group(MPI_Comm handle, MPI_Group *made) {
    const struct comm *comm = COMM_OR_RAISE(handle, __func__);
    return make_group(comm->members, (size_t)comm->size, made);
}

int MPI_Comm_remote_group(MPI_Comm handle, MPI_Group *made) {
    const struct comm *comm = COMM_OR_RAISE(handle, __func__);
    make_group(comm->members + comm->size, (size_t)comm->remote_size, made);
    return call_check(comm->remote_size ? MPI_SUCCESS : MPI_ERR_COMM, comm, __func__);
}

int MPI_Comm_rank(MPI_Comm handle, int *rank) {
    *rank = COMM_OR_RAISE(handle, __func__)->rank;
    return MPI_SUCCESS;
}

int MPI_Comm_size(MPI_Comm handle, int *size) {
    *size = COMM_OR_RAISE(handle, __func__)->size;
    return MPI_SUCCESS;
}

int MPI_Comm_remote_size(MPI_Comm handle, int *size) {
    const struct comm *comm = COMM_OR_RAISE(handle, __func__);
    *size = comm->remote_size;
    return call_check(comm->remote_size ? MPI_SUCCESS : MPI_ERR_COMM, comm, __func__);
}

int MPI_Comm_test_inter(MPI_Comm handle, int *is_inter) {
    *is_inter = COMM_OR_RAISE(handle, __func__)->remote_size > 0;
    return MPI_SUCCESS;
}

int MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int *result) {
    const struct comm *a = COMM_OR_RAISE(first, __func__), *b = COMM_OR_RAISE(second, __func__);
    int local = compare_members(a->members, a->size, b->members, b->size);
    int remote =
        compare_members(a->members + a->size, a->remote_size, b->members + b->size, b->remote_size);
    *result = local == MPI_IDENT || remote == MPI_UNEQUAL ? remote : local;
    if (*result == MPI_IDENT && a != b)
        *result = MPI_CONGRUENT;
    return MPI_SUCCESS;
}
