#include "supervisor/sentinel_step.h"

#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "supervisor/shims.h"

#include <stdlib.h>

pid_t sentinel_step_start(const struct allocation *allocation) {
    if (!getenv("SLURM_JOB_ID") || !path_names_program("srun") || allocation->count == 0)
        return 0;
    char *names = allocation_names_left(allocation, allocation->count);
    struct words command = {0};
    WORDS_ADD(&command, "srun", "--job-name=resil-sentinel", "--overlap", "--no-kill",
              "--kill-on-bad-exit=0", "--wait=0", "--mpi=none", "--export=ALL",
              "--ntasks-per-node=1", "--nodelist", names);
    words_adopt(&command, text_format("--nodes=%zu", allocation->count));
    words_adopt(&command, text_format("--ntasks=%zu", allocation->count));
    words_adopt(&command, path_in_installation("bin/resil"));
    words_add(&command, SENTINEL_COMMAND);
    // A signal would make srun kill the sentinels before they had freed the node memory.
    pid_t step = process_start_with(
        &command,
        (struct redirection){.input = "/dev/null", .output = "/dev/null", .errors = "/dev/null"},
        (struct signal_setup){.has_own_group = true});
    words_free(&command);
    free(names);
    return step;
}
