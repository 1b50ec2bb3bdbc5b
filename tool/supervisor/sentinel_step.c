#include "supervisor/sentinel_step.h"

#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "supervisor/shims.h"

#include <stdlib.h>

static void add_srun(struct words *command, const struct allocation *allocation) {
    char *names = allocation_names_left(allocation, allocation->count);
    WORDS_ADD(command, "srun", "--job-name=resil-sentinel", "--overlap", "--no-kill",
              "--kill-on-bad-exit=0", "--wait=0", "--mpi=none", "--export=ALL",
              "--ntasks-per-node=1", "--nodelist", names);
    words_adopt(command, text_format("--nodes=%zu", allocation->count));
    words_adopt(command, text_format("--ntasks=%zu", allocation->count));
    free(names);
}

pid_t sentinel_step_start(enum launcher_kind launcher, const struct allocation *allocation) {
    struct words command = {0};
    if (allocation->count == 0)
        return 0;
    if (launcher == LAUNCHER_FLUX && path_names_program("flux"))
        WORDS_ADD(&command, "flux", "exec", "--noinput");
    else if (getenv("SLURM_JOB_ID") && path_names_program("srun"))
        add_srun(&command, allocation);
    else
        return 0;
    words_adopt(&command, path_in_installation("bin/resil"));
    words_add(&command, SENTINEL_COMMAND);
    // A signal would make srun kill the sentinels before they had freed the node memory.
    pid_t step = process_start_with(
        &command,
        (struct redirection){.input = "/dev/null", .output = "/dev/null", .errors = "/dev/null"},
        (struct signal_setup){.has_own_group = true});
    words_free(&command);
    return step;
}
