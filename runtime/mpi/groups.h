// The program's groups: lists of the job's ranks in the saved heap, with no real group behind them.
#ifndef RESIL_MPI_GROUPS_H
#define RESIL_MPI_GROUPS_H

#include <mpi.h>

struct group {
    int size;
    int members[];
};

// Null if the handle is none.
const struct group *group_find(MPI_Group handle);

#define GROUP_OR_RAISE(handle, comm, call) OR_RAISE(group_find(handle), MPI_ERR_GROUP, comm, call)

// The place of a rank of the job in the group, or MPI_UNDEFINED.
int group_rank_of(const struct group *group, int member);

#endif
