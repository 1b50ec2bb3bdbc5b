#include "supervisor/shims.h"

#include "common/fail.h"
#include "common/process.h"
#include "common/text.h"
#include "supervisor/heartbeat.h"
#include "supervisor/record.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void require(bool is_given, const char *command) {
    if (!is_given)
        fail_usage("`resil %s` is for `resil run`, and needs a program", command);
}

static _Noreturn void execute(char **program) {
    execvp(*program, program);
    fail("cannot run %s: %s", *program, strerror(errno));
}

int shim_start_heartbeat(char **program) {
    require(*program || getenv(HEARTBEAT_VARIABLE), SENTINEL_COMMAND);
    if (!*program) {
        heartbeat_run();
        return EXIT_SUCCESS;
    }
    heartbeat_start();
    execute(program);
}

int shim_block_signals(char **program) {
    require(*program, BLOCK_SIGNALS_COMMAND);
    process_mask_warnings(SIG_BLOCK);
    execute(program);
}

// srun ends a failed step with SIGTERM, which the other ranks take for a scheduler's warning. They
// would wait for the dead one until Slurm's KillWait is over.
static int await_rank(pid_t rank, const char *record, const sigset_t *signals) {
    int status;
    while (!process_poll(rank, &status))
        if (sigwaitinfo(signals, NULL) == SIGTERM && RECORD_GET(record, has_death))
            kill(rank, SIGKILL);
    return status;
}

int shim_kill_on_failure(char **program) {
    const char *record = text_from_environment(RECORD_VARIABLE);
    require(*program && record, WITNESS_COMMAND);
    // Slurm signals every process of a step, so the rank gets its own.
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t rank = fork();
    if (rank == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execute(program);
    }
    if (rank < 0)
        fail("cannot run %s: %s", *program, strerror(errno));
    int status = await_rank(rank, record, &all);
    if (status != 0)
        RECORD_SET(record, has_death, 1);
    return status;
}
