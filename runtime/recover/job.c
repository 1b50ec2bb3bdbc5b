#include "recover/job.h"

#include "base/context.h"
#include "base/report.h"
#include "recover/cures.h"
#include "recover/ending.h"
#include "recover/recovery.h"
#include "recover/repair.h"
#include "recover/schedule.h"
#include "recover/team.h"
#include "state/foreign.h"

#include <string.h>
#include <unistd.h>

struct job job = {.rank = NO_RANK};

static char bad_setting[512];

void job_configure(void) {
    static bool done;
    if (done)
        return;
    done = true;
    options_from_environment(&job.options, bad_setting, sizeof bad_setting);
    foreign_set_trusted(job.options.trust);
}

static void check_fortran(void) {
    for (size_t i = 0; i < module_count(); i++)
        if (strncmp(module_at(i)->name, "libmpi_mpifh.", strlen("libmpi_mpifh.")) == 0 &&
            !foreign_is_trusted(module_at(i)->name))
            report_fatal("MPI calls from Fortran would bypass Resil; if the program makes none, "
                         "run with --trust mpi_mpifh");
}

static void check_settings(int processes) {
    if (*bad_setting)
        report_fatal("%s", bad_setting);
    if (job.spares >= processes)
        report_fatal("RESIL_SPARES=%d leaves none of the %d processes to compute; start more "
                     "processes than spares",
                     job.spares, processes);
    if (job.spares && !team_tolerates_faults())
        report_fatal("spares need MPI's fault tolerance; start the job with `resil run` or "
                     "`mpirun --with-ft ulfm`");
    for (size_t i = 0; i < job.options.kill.count; i++)
        if (job.options.kill.orders[i].rank >= job.size)
            report_fatal("RESIL_KILL names rank %d, but the ranks are 0 to %d",
                         job.options.kill.orders[i].rank, job.size - 1);
    check_fortran();
}

static void warn_if_unprotected(void) {
    if (job.rank != 0 || !job.spares)
        return;
    if (!job_is_protected())
        report_say("the program has no `#pragma resil loop`, so the spares cannot replace a rank");
    else if (job.size == 1)
        report_say("a single rank has no partner to hold its checkpoints, so it cannot be "
                   "replaced; run with 2 ranks or more");
}

static void wait_as_spare(void) {
    job.phase = PHASE_WAITING;
    while (job.rank == NO_RANK) {
        team_sleep_until_needed();
        repair();
        if (job.finished) {
            PMPI_Finalize();
            _exit(0);
        }
    }
    recovery_take_over();
}

void job_start(int *argc, char ***argv, int thread_level) {
    job_configure();
    cures_apply();
    modules_refresh(false);
    int provided, processes, process;
    PMPI_Init_thread(argc, argv, thread_level, &provided);
    modules_refresh(true);
    PMPI_Comm_size(MPI_COMM_WORLD, &processes);
    PMPI_Comm_rank(MPI_COMM_WORLD, &process);
    job.started = true;
    job.start_time = context_now();
    job.spares = job.options.spares;
    job.size = processes - job.spares;
    job.rank = process < job.size ? process : NO_RANK;
    report_set_rank(job.rank);
    report_open(job.options.events, ending_fail);
    ending_start();
    check_settings(processes);
    warn_if_unprotected();
    if (!team_start())
        report_fatal("a process died while the job was starting; start it again");
    if (job.rank == NO_RANK)
        wait_as_spare();
    else
        report_event("start", "\"ranks\":%d,\"spares\":%d", job.size, job.spares);
}

void job_finish(void) {
    job.finished = PMPI_Barrier(job.ranks) == MPI_SUCCESS;
    if (job.finished)
        schedule_finish();
    // The same round that repairs the job wakes the spares, and settles whether a death that only
    // some ranks saw came in time to matter.
    if (!job.finished || job.spares)
        repair();
    if (!job.finished)
        recovery_unwind();
    report_event("finish", "\"checkpoints\":%llu", (unsigned long long)job.epoch);
    PMPI_Finalize();
}
