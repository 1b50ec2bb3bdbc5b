#include "checkpoint/files/removed_files.h"

#include "files/provider.h"
#include "job/job.h"
#include "ulfm/team.h"

#include <stdlib.h>

static struct buffer own;

bool removed_files_exist(void) {
    own.size = 0;
    if (job_can_act() && job.size > 1)
        files_list_removed(&own);
    return own.size;
}

static bool is_shared_with(struct reader others) {
    while (others.left) {
        const struct removed_file *other = READER_TAKE(&others, struct removed_file);
        BUFFER_EACH(&own, const struct removed_file, file)
            if (file->identity == other->identity && (file->is_written || other->is_written))
                return true;
    }
    return false;
}

bool removed_files_compare(struct problem *problem, bool *are_shared) {
    int *starts = checked_calloc((size_t)job.size + 1, sizeof *starts);
    struct buffer all = {0};
    bool is_whole = team_gather(reader_of(&own), &all, starts);
    starts[job.size] = (int)all.size;
    for (int rank = 0; is_whole && rank < job.size; rank++)
        if (rank != job.rank &&
            is_shared_with((struct reader){all.data + starts[rank],
                                           (size_t)(starts[rank + 1] - starts[rank])}))
            problem_set(problem,
                        "ranks %d and %d write to each other through a file or shared memory whose "
                        "name has been removed, so a replacement could not find it; remove the "
                        "name after the loop",
                        job.rank, rank);
    *are_shared = problem_found(problem);
    buffer_release(&all);
    free(starts);
    return is_whole && PMPI_Allreduce(MPI_IN_PLACE, are_shared, 1, MPI_C_BOOL, MPI_LOR,
                                      team.ranks) == MPI_SUCCESS;
}
