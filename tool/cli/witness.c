// `resil witness`: runs one rank under srun, and kills it once another has died.
//
// srun ends a failed step with SIGTERM, which the other ranks take for a scheduler's warning. They
// would wait for the dead one until Slurm's KillWait is over.
#include "cli/commands.h"
#include "cli/record.h"
#include "common/fail.h"
#include "common/process.h"
#include "common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

// Returns the rank's status.
static int attend(pid_t rank, const char *record, const sigset_t *signals) {
    int status;
    while (!process_poll(rank, &status))
        if (sigwaitinfo(signals, NULL) == SIGTERM && RECORD_GET(record, has_death))
            kill(rank, SIGKILL);
    return status;
}

int command_witness(char **arguments) {
    const char *record = text_from_environment(RECORD_VARIABLE);
    if (!*arguments || !record)
        fail_usage("`resil " WITNESS_COMMAND "` is for `resil run`, and needs a program");
    // Slurm signals every process of a step, so the rank gets its own.
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t rank = fork();
    if (rank == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(*arguments, arguments);
    }
    if (rank <= 0)
        fail("cannot run %s: %s", *arguments, strerror(errno));
    int status = attend(rank, record, &all);
    if (status != 0)
        RECORD_SET(record, has_death, 1);
    return status;
}
