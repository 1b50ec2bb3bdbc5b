#include "supervisor/exit_status.h"

#include "common/fail.h"
#include "common/mpis.h"

#include <stdlib.h>

// Without fault tolerance, one rank's bad status makes the launcher kill those that are left.
bool exit_status_is_final(const struct tally *tally, int ranks) {
    return tally->abort_status >= 0 || tally->exited == ranks || tally->exit_status != 0;
}

int exit_status_of_job(const struct job *job, const char *record, int launcher_status) {
    struct tally tally = record_tally(record, job->ranks);
    if (tally.abort_status >= 0)
        return tally.abort_status;
    if (tally.exited == job->ranks && tally.exit_status == 0 && tally.first_closing >= 0) {
        say("the job failed as it was exiting: rank %d did not get through its destructors",
            tally.first_closing);
        return launcher_status != 0 ? launcher_status : EXIT_FAILURE;
    }
    if (tally.exited == job->ranks)
        return tally.exit_status;
    if (tally.give_up_status >= 0)
        return tally.give_up_status ? tally.give_up_status : EXIT_FAILURE;

    if (!record_exists(record))
        say("the job's record %s was removed, so its outcome is unknown; leave it in place",
            record);
    else if (tally.started > 0)
        say("the job failed: %d of %d ranks did not finish, rank %d among them",
            job->ranks - tally.exited, job->ranks, tally.first_unfinished);
    else if (launcher_status != 0 && job->launcher.kind != LAUNCHER_NONE)
        say("%s exited with status %d before any rank of %s reached Resil's MPI_Init; see the "
            "messages above, and check that the launcher suits %s",
            launcher_title(&job->launcher), launcher_status, job->program[0], mpi_in_use()->name);
    else
        say("%s never reached Resil's MPI_Init, so it ran unprotected; link it with resilcc or "
            "resilcxx, and check that it calls MPI_Init or reaches a `#pragma resil loop`",
            job->program[0]);
    if (tally.exit_status != 0)
        return tally.exit_status;
    if (tally.first_crashed >= 0)
        return 128 + tally.crash_signal;
    return launcher_status != 0 ? launcher_status : EXIT_FAILURE;
}
