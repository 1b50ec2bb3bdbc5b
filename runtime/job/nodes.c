#include "job/nodes.h"

#include "base/context.h"
#include "base/map.h"
#include "job/job.h"

#include <stdlib.h>

struct nodes nodes;

static void number_nodes(const uint64_t *ids) {
    free(nodes.of_rank);
    nodes = (struct nodes){.of_rank = checked_calloc((size_t)job.size, sizeof(int))};
    struct map numbers = MAP_OF(int);
    for (int rank = 0; rank < job.size; rank++) {
        bool is_new, is_here = ids[rank] == ids[job.rank];
        int *number = map_insert(&numbers, ids[rank], &is_new);
        if (is_new)
            *number = nodes.count++;
        nodes.of_rank[rank] = *number;
        nodes.local_count += is_here;
        nodes.local_rank += is_here && rank < job.rank;
    }
    nodes.own = nodes.of_rank[job.rank];
    map_release(&numbers);
}

bool nodes_survey(void) {
    uint64_t own = context_node() | 1, *ids = checked_calloc((size_t)job.size, sizeof own);
    bool is_done =
        PMPI_Allgather(&own, 1, MPI_UINT64_T, ids, 1, MPI_UINT64_T, job.ranks) == MPI_SUCCESS;
    if (is_done)
        number_nodes(ids);
    free(ids);
    return is_done;
}
