#include "lifecycle/start.h"

#include "base/context.h"
#include "base/report.h"
#include "checkpoint/budget.h"
#include "checkpoint/cadence.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/fetching.h"
#include "checkpoint/files/file_rollback.h"
#include "checkpoint/redundancy/redundancy.h"
#include "checkpoint/stopping.h"
#include "files/children.h"
#include "files/inputs.h"
#include "files/kernel_audit.h"
#include "files/touches.h"
#include "job/coverage.h"
#include "job/ending.h"
#include "job/events.h"
#include "job/job.h"
#include "job/kills.h"
#include "job/launcher.h"
#include "job/record.h"
#include "job/roster.h"
#include "job/watchdog.h"
#include "monitor/probes.h"
#include "monitor/watches.h"
#include "recovery/crashes.h"
#include "recovery/protocol.h"
#include "recovery/repair.h"
#include "recovery/resume.h"
#include "recovery/rollback.h"
#include "recovery/unwind_tables.h"
#include "state/description.h"
#include "state/module_classes.h"
#include "state/owners.h"
#include "state/symbol_map.h"
#include "ulfm/open_mpi_fixes.h"
#include "ulfm/shared_queues.h"
#include "ulfm/team.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool start_is_early;

// Survivors of a local recovery stay inside their MPI calls.
static void avoid_rollbacks(void) {
    const char *library = job.spares ? unwind_tables_missing_in_library() : NULL;
    if (!library || settings.recovery == RECOVERY_LOCAL)
        return;
    settings.recovery = RECOVERY_LOCAL;
    touches_enable();
    if (job.rank == 0)
        report_say("%s has no unwind tables, so a rollback cannot leave its MPI calls; the job "
                   "recovers locally",
                   library);
}

// Spares need Open MPI, which numbers them last.
static bool is_spare_by_environment(void) {
    const char *process = getenv("OMPI_COMM_WORLD_RANK"),
               *processes = getenv("OMPI_COMM_WORLD_SIZE");
    return process && processes &&
           strtol(process, NULL, 10) >= strtol(processes, NULL, 10) - settings.spares;
}

// Code before MPI_Init must not empty the files that an earlier launch has written, and a spare's
// must not write them once more.
void start_expect_files(void) {
    static bool done;
    if (done || !job_can_act())
        return;
    done = true;
    children_follow(true);
    inputs_enable();
    kernel_audit_after_system();
    kernel_audit_enable();
    if (is_spare_by_environment())
        phase_hold_back();
    if (!settings.dir)
        return;
    stopping_watch();
    owners_expect_rebuilds();
    if (directory_promises_resume()) {
        phase_hold_back();
        job.is_resuming = true;
    }
}

static void warn_if_unprotected(void) {
    if (job.rank == 0 && settings.dir && !job_is_protected())
        report_say("the program has no `#pragma resil loop`, so nothing is saved in %s",
                   settings.dir);
    if (job.rank != 0 || !job.spares)
        return;
    if (!job_is_protected())
        report_say("the program has no `#pragma resil loop`, so the spares cannot replace a rank");
    else if (job.size == 1)
        report_say("a single rank has no partner to hold its checkpoints, so it cannot be "
                   "replaced; run with 2 ranks or more");
}

static void give_up_starting(double seconds) {
    char message[256];
    snprintf(message, sizeof message,
             "MPI_Init has not returned after %.0f s, so some process has died or exited before "
             "it; if the job only starts slowly, raise --repair-limit",
             seconds);
    ending_give_up(1, message);
}

static void start_mpi(int *argc, char ***argv, int thread_level) {
    int provided;
    open_mpi_fixes_apply();
    report_set_ending(ending_fail);
    launcher_bind_life();
    module_classes_begin_mpi();
    life_enter(LIFE_STARTING);
    if (!settings_read())
        watchdog_start(give_up_starting);
    kernel_audit_before_system();
    // job/mpi_lock.h says why.
    bool takes_turns = settings.spares && thread_level == MPI_THREAD_MULTIPLE;
    PMPI_Init_thread(argc, argv, takes_turns ? MPI_THREAD_SERIALIZED : thread_level, &provided);
    if (settings.spares && !open_mpi_fixes_obstacle())
        shared_queues_protect();
    kernel_audit_after_system();
    if (!settings_read())
        watchdog_stop();
    open_mpi_fixes_order_cleanup();
    module_classes_end_mpi();
}

// Returns whether this process must go through set-up as a replacement does.
static bool open_files(bool is_whole) {
    description_freeze(RESIL_MPI_NAME);
    symbol_map_start();
    if (!is_whole || !directory_open())
        ending_give_up(1, "a process died while the job was starting; start it again");
    bool was_held_back = job.is_resuming;
    job.is_resuming = job.rank != NO_RANK;
    job.is_resuming = job.is_resuming && (resume_load() || fetching_greatest(was_held_back));
    return job.is_replacement = job.is_resuming;
}

static void take_place(void) {
    int processes, process;
    PMPI_Comm_size(MPI_COMM_WORLD, &processes);
    PMPI_Comm_rank(MPI_COMM_WORLD, &process);
    life_enter(LIFE_RUNNING);
    cadence_set_up_start = context_now();
    coverage_start();
    job.pid = getpid();
    job.spares = settings.spares;
    job.size = processes - job.spares;
    job.rank = process < job.size ? process : NO_RANK;
    probes_start();
    report_set_rank(job.rank);
    report_open(getenv(ORIGIN_VARIABLE));
    events_start();
    roster_start(process);
    roster_note_start();
}

static void check_settings(void) {
    settings_check();
    if (job.spares && open_mpi_fixes_obstacle())
        report_fatal("%s; start the job with `resil run`, which relaunches it instead",
                     open_mpi_fixes_obstacle());
    if (job.spares && !team_tolerates_faults())
        report_fatal("spares need MPI's fault tolerance; start the job with `resil run`%s",
                     RESIL_HAS_ULFM ? " or `mpirun --with-ft ulfm`"
                                    : ", which relaunches it instead");
    warn_if_unprotected();
    avoid_rollbacks();
}

// Returns false if a process has died.
static bool form_team(void) {
    watchdog_start(give_up_starting);
    team_start();
    bool is_whole = repair_regroup();
    watchdog_stop();
    if (!is_whole)
        return false;
    redundancy_adopt();
    budget_measure();
    watches_update();
    if (job.rank == 0 && redundancy_risks_a_group())
        report_warning(true, "a node has more ranks of one parity group than can be rebuilt; lower "
                             "--parity or raise --parity-losses to survive the loss of them all");
    return true;
}

void start_job(int *argc, char ***argv, int thread_level) {
    if (!executable.is_in_main && executable.has_units && job_is_protected())
        rollback_note_start_before_main();
    start_mpi(argc, argv, thread_level);
    take_place();
    check_settings();
    crashes_watch();
    watches_start();
    if (team_tolerates_faults())
        open_mpi_fixes_expect_failures();
    char sizes[64];
    snprintf(sizes, sizeof sizes, "\"ranks\":%d,\"spares\":%d,", job.size, job.spares);
    if (job.rank != NO_RANK)
        report_text_as(EVENT_START, sizes, "host", roster_host());
    kills_start(roster_process());
    kills_at(POINT_START);

    bool is_whole = form_team();
    bool resumes = settings.dir && job_is_protected() && open_files(is_whole);
    if (!resumes && job.rank != NO_RANK)
        events_begin();
    file_rollback_choose_folder();
    if (!is_whole)
        protocol_fail_at_start();
    if (is_whole && job.rank != NO_RANK && !resumes)
        file_rollback_begin_epoch(true);
    else
        protocol_take_over(start_is_early);
}

// MPI cannot be started before main, so the lock cannot be taken yet.
static void hold_back_if_in_use(void) {
    static bool done;
    if (done || !settings.dir || !job_is_protected() || phase_now() != PHASE_LIVE)
        return;
    done = true;
    IN_RUNTIME;
    int error = errno;
    if (directory_is_in_use()) {
        phase_hold_back();
        job.is_resuming = true;
    }
    errno = error;
}

void start_for_files(bool changes) {
    if (!executable.is_in_main && changes)
        hold_back_if_in_use();
    if (!executable.is_in_main || !job_can_act() || !(changes || job.is_resuming) ||
        !context.main_thread || context_in_openmp())
        return;
    IN_RUNTIME;
    int error = errno;
    start_is_early = true;
    start_job(NULL, NULL,
              modules_find_user_of("MPI_Init_thread") || modules_find_user_of("mpi_init_thread") ||
                      modules_find_user_of("MPI_Session_init")
                  ? MPI_THREAD_MULTIPLE
                  : MPI_THREAD_SINGLE);
    errno = error;
}
