#include "job/job.h"

#include "base/context.h"
#include "base/report.h"
#include "base/spill.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/fetching.h"
#include "checkpoint/files/file_rollback.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/rounds.h"
#include "checkpoint/schedule.h"
#include "checkpoint/stopping.h"
#include "files/children.h"
#include "files/inputs.h"
#include "files/kernel_audit.h"
#include "files/touches.h"
#include "files/undo.h"
#include "job/crashes.h"
#include "job/ending.h"
#include "job/events.h"
#include "job/kills.h"
#include "job/launcher.h"
#include "job/process_map.h"
#include "job/record.h"
#include "job/watchdog.h"
#include "message_log/local.h"
#include "migrate/successor.h"
#include "monitor/roster.h"
#include "monitor/watches.h"
#include "recovery/recovery.h"
#include "recovery/repair.h"
#include "recovery/resume.h"
#include "recovery/unwind_tables.h"
#include "state/description.h"
#include "state/foreign.h"
#include "state/globals.h"
#include "state/module_classes.h"
#include "state/owners.h"
#include "state/symbol_map.h"
#include "store/journal.h"
#include "ulfm/open_mpi_fixes.h"
#include "ulfm/team.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct job job = {.rank = NO_RANK, .own = CACHE_EMPTY, .held = CACHE_EMPTY};

static char bad_setting[512];

void job_configure(void) {
    static bool done;
    if (done)
        return;
    done = true;
    options_from_environment(&job.options, bad_setting, sizeof bad_setting);
    foreign_set_trusted(job.options.trust);
    // The log that is being written, this rank's finished one and the one that it holds for another
    // share the limit.
    spill_configure(job.options.log_limit / 3, job.options.spill_dir);
    if (job.options.spares && job.options.recovery != RECOVERY_GLOBAL)
        touches_enable();
    GLOBALS_ADD_OWN("MPI_Finalized", job.finalized);
}

// Survivors of a local recovery stay inside their MPI calls.
static void avoid_rollbacks(void) {
    const char *library = job.spares ? unwind_tables_missing_in_library() : NULL;
    if (!library || job.options.recovery == RECOVERY_LOCAL)
        return;
    job.options.recovery = RECOVERY_LOCAL;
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
           strtol(process, NULL, 10) >= strtol(processes, NULL, 10) - job.options.spares;
}

// Code before MPI_Init must not empty the files that an earlier launch has written, and a spare's
// must not write them once more.
void job_expect_files(void) {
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
    if (!job.options.dir)
        return;
    stopping_watch();
    owners_expect_rebuilds();
    if (directory_promises_resume()) {
        phase_hold_back();
        job.is_resuming = true;
    }
}

static void check_parity(void) {
    int members = job.options.parity < job.size ? job.options.parity : job.size;
    if (job.options.parity_losses >= members)
        report_fatal("a parity group of %d cannot rebuild %d of its ranks; make --parity and the "
                     "number of ranks greater than --parity-losses",
                     members, job.options.parity_losses);
    if (job.options.local_dir)
        report_fatal("--local-dir needs partner copies, which --parity replaces; drop one of them");
}

static void check_settings(int processes) {
    if (*bad_setting)
        report_fatal("%s", bad_setting);
    if (job.spares >= processes)
        report_fatal("RESIL_SPARES=%d leaves none of the %d processes to compute; start more "
                     "processes than spares",
                     job.spares, processes);
    if (job.spares && !team_tolerates_faults())
        report_fatal("spares need MPI's fault tolerance; start the job with `resil run`%s",
                     RESIL_HAS_ULFM ? " or `mpirun --with-ft ulfm`"
                                    : ", which relaunches it instead");
    for (size_t i = 0; i < job.options.kill.count; i++)
        if (job.options.kill.orders[i].rank >= job.size)
            report_fatal("RESIL_KILL names rank %d, but the ranks are 0 to %d",
                         job.options.kill.orders[i].rank, job.size - 1);
    if (!job.options.dir &&
        (job.options.time_limit > 0 || job.options.local_dir || job.options.resume_from))
        report_fatal("%s needs a directory for the checkpoints; set RESIL_DIR",
                     job.options.local_dir     ? "RESIL_LOCAL_DIR"
                     : job.options.resume_from ? "RESIL_RESUME_FROM"
                                               : "RESIL_TIME_LIMIT");
    if (job.options.parity)
        check_parity();
}

static void warn_if_unprotected(void) {
    if (job.rank == 0 && job.options.dir && !job_is_protected())
        report_say("the program has no `#pragma resil loop`, so nothing is saved in %s",
                   job.options.dir);
    if (job.rank != 0 || !job.spares)
        return;
    if (!job_is_protected())
        report_say("the program has no `#pragma resil loop`, so the spares cannot replace a rank");
    else if (job.size == 1)
        report_say("a single rank has no partner to hold its checkpoints, so it cannot be "
                   "replaced; run with 2 ranks or more");
}

// Returns once this process has a rank, or is the successor of one.
static void wait_as_spare(void) {
    phase_enter(PHASE_WAITING);
    while (job.rank == NO_RANK) {
        kills_at(POINT_WAIT);
        if (!successor_await_call() && repair() == PLAN_FINISHED)
            job_end_spare();
    }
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
    if (!*bad_setting)
        watchdog_start(give_up_starting);
    kernel_audit_before_system();
    PMPI_Init_thread(argc, argv, thread_level, &provided);
    kernel_audit_after_system();
    if (!*bad_setting)
        watchdog_stop();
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

void job_start(int *argc, char ***argv, int thread_level) {
    job_configure();
    open_mpi_fixes_apply();
    int processes, process;
    report_set_ending(ending_fail);
    launcher_bind_life();
    module_classes_begin_mpi();
    job.is_starting_mpi = true;
    start_mpi(argc, argv, thread_level);
    open_mpi_fixes_order_cleanup();
    module_classes_end_mpi();
    job.is_starting_mpi = false;
    PMPI_Comm_size(MPI_COMM_WORLD, &processes);
    PMPI_Comm_rank(MPI_COMM_WORLD, &process);
    job.started = true;
    job.start_time = context_now();
    job.spares = job.options.spares;
    job.size = processes - job.spares;
    job.rank = process < job.size ? process : NO_RANK;
    report_set_rank(job.rank);
    report_open(getenv(ORIGIN_VARIABLE));
    events_start();
    roster_start(process);
    ending_start();
    check_settings(processes);
    warn_if_unprotected();
    avoid_rollbacks();
    crashes_watch();
    watches_start();
    if (team_tolerates_faults())
        open_mpi_fixes_drop_false_warnings();
    char sizes[64];
    snprintf(sizes, sizeof sizes, "\"ranks\":%d,\"spares\":%d,", job.size, job.spares);
    if (job.rank != NO_RANK)
        report_text_as("start", sizes, "host", roster_host());
    kills_start(process);
    kills_at(POINT_START);

    watchdog_start(give_up_starting);
    bool is_whole = team_start();
    watchdog_stop();
    if (is_whole) {
        process_map_adopt();
        watches_update();
    }
    if (is_whole && job.rank == 0 && process_map_risks_a_group())
        report_warning(true, "a node has more ranks of one parity group than can be rebuilt; lower "
                             "--parity or raise --parity-losses to survive the loss of them all");
    bool resumes = job.options.dir && job_is_protected() && open_files(is_whole);
    if (!resumes && job.rank != NO_RANK)
        events_begin();
    file_rollback_choose_folder();
    if (!is_whole)
        repair();
    if (is_whole && job.rank != NO_RANK && !resumes) {
        file_rollback_begin_epoch(true);
        return;
    }
    wait_as_spare();
    recovery_take_over();
}

// MPI cannot be started before main, so the lock cannot be taken yet.
static void hold_back_if_in_use(void) {
    static bool done;
    if (done || !job.options.dir || !job_is_protected() || phase_now() != PHASE_LIVE)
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

void job_start_for_files(bool changes) {
    if (!job.is_in_main && changes)
        hold_back_if_in_use();
    if (!job.is_in_main || !job_can_act() || !(changes || job.is_resuming) ||
        !context.main_thread || context_in_openmp())
        return;
    IN_RUNTIME;
    int error = errno;
    job.is_early = true;
    job_start(NULL, NULL,
              modules_find_user_of("MPI_Init_thread") ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE);
    errno = error;
}

// Returns the verdict of the round that follows a barrier of the ranks.
static enum verdict try_to_conclude(enum stage stage) {
    uint64_t newest;
    if (stage != STAGE_FINALIZING)
        directory_stop_tending();
    // Open MPI complains of each non-blocking collective that a revoke cuts short.
    bool all_came = local_await() && team_meet_at_leisure() && schedule_finish() &&
                    transfer_settle() && flush_finish(&newest) &&
                    PMPI_Barrier(job.ranks) == MPI_SUCCESS;
    if (!team_tolerates_faults())
        return PLAN_FINISHED;
    if (all_came || stage == STAGE_EXITING)
        job.stage = stage;
    return repair();
}

static enum verdict conclude(enum stage stage) {
    if (stage != STAGE_FINALIZING)
        local_forgo("the job was ending");
    enum verdict verdict;
    do
        verdict = try_to_conclude(stage);
    while (verdict == PLAN_RECOVER && recovery_stay());
    return verdict;
}

void job_finalize(void) {
    kills_at(POINT_FINALIZE);
    // Not by the spares that are left, since a local recovery may spend one after this.
    bool protects_the_rest =
        (job.options.spares || directory.is_used) && job.has_units && job_is_protected();
    if (protects_the_rest && conclude(STAGE_FINALIZING) == PLAN_RECOVER)
        recovery_unwind();
    if (!protects_the_rest) {
        job_finish(true);
        job_stop();
    }
    job.finalized = true;
}

void job_finish(bool may_unwind) {
    if (job.finished)
        return;
    fflush(NULL);
    kills_at(POINT_FINISH);
    if (conclude(may_unwind ? STAGE_RETURNED : STAGE_EXITING) == PLAN_RECOVER)
        recovery_unwind();
    job.finished = true;
    children_follow(false);
    file_rollback_remove_folder();
    // The lasting log goes on, since an exit handler may yet fail the job.
    undo_begin(UNDO_RECENT, NULL, 0);
    report_event("finish", "\"checkpoints\":%llu", (unsigned long long)job.epoch);
}

void job_end_serial(void) {
    journal_mode = JOURNAL_OFF;
    job.finalized = true;
}

bool job_leave(void) {
    return job.finished = conclude(STAGE_EXITING) == PLAN_FINISHED;
}

// The job's outcome is settled by now.
static void give_up_stopping(double seconds) {
    (void)seconds;
    ending_exit_now();
}

void job_stop(void) {
    static bool done;
    if (done)
        return;
    done = true;
    watchdog_start(give_up_stopping);
    watches_stop();
    rounds_stop();
    PMPI_Finalize();
    watchdog_stop();
}

void job_end_spare(void) {
    job_stop();
    _exit(0);
}
