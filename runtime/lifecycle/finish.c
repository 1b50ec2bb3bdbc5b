#include "lifecycle/finish.h"

#include "base/context.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/exits.h"
#include "checkpoint/files/file_rollback.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/schedule.h"
#include "cxx/streams.h"
#include "files/children.h"
#include "files/undo.h"
#include "files/write_guard.h"
#include "job/coverage.h"
#include "job/ending.h"
#include "job/job.h"
#include "job/kills.h"
#include "job/record.h"
#include "job/roster.h"
#include "lifecycle/session.h"
#include "lifecycle/start.h"
#include "monitor/probes.h"
#include "monitor/watches.h"
#include "mpi/comms.h"
#include "process/process.h"
#include "recovery/protocol.h"
#include "recovery/rollback.h"
#include "recovery/shutdown.h"
#include "state/modules.h"
#include "store/cache.h"
#include "store/journal.h"

#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int exit_status;

static void note_status(int status, void *unused) {
    (void)unused;
    exit_status = status;
}

void finish_watch_status(void) {
    IN_RUNTIME;
    on_exit(note_status, NULL);
}

// Nothing of the program's runs after this.
static void note_exit(void) {
    static atomic_flag is_noted = ATOMIC_FLAG_INIT;
    fflush(NULL);
    if (atomic_flag_test_and_set(&is_noted))
        return;
    guard_write();
    if ((exit_status & UCHAR_MAX) == 0)
        exits_count_success();
    directory_close();
    roster_note_state(RECORD_EXITED, exit_status);
}

// These end a process in which MPI does not stop.

static void exit_with_work_done(double seconds) {
    (void)seconds;
    _exit(exit_status);
}

__attribute__((noreturn)) static void exit_as_stopped(double seconds) {
    (void)seconds;
    _exit(record_is_watched() ? 0 : STATUS_STOPPED);
}

static void fail_with_work_left(double seconds) {
    char message[256];
    snprintf(message, sizeof message,
             "MPI_Finalize has not returned after %.0f s on rank %d, so %s not run; if MPI only "
             "stops slowly, raise --repair-limit",
             seconds, job.rank,
             comms_are_finalized ? "the last destructors have" : "the rest of the program has");
    ending_give_up(1, message);
}

static const struct module *find_libgfortran(void) {
    for (size_t i = 1; i < module_count(); i++)
        if (module_at(i)->loaded && module_is_libgfortran(module_at(i)))
            return module_at(i);
    return NULL;
}

// The compiler's own destructor does nothing. A library's statics are destroyed after the
// executable's exit handlers have run.
static bool may_have_destructors(const struct module *ignored) {
    modules_refresh();
    for (size_t i = 1; i < module_count(); i++) {
        const struct module *module = module_at(i);
        if (module->loaded && module->class != MODULE_SYSTEM && module != ignored &&
            !strstr(module->name, "libstdc++"))
            return true;
    }
    return module_dynamic_value(module_at(0), DT_FINI_ARRAYSZ) > sizeof(void *);
}

// They cannot run twice, so the process must then end without the loader's clean-up.
static void run_destructors(const struct module *module) {
    void (*const *destructors)(void) = (void *)module_dynamic_address(module, DT_FINI_ARRAY);
    size_t count = module_dynamic_value(module, DT_FINI_ARRAYSZ) / sizeof *destructors;
    IN_PROGRAM;
    while (count)
        destructors[--count]();
}

// `is_done` says that nothing of the program's is left to run, and that its status is 0. A death
// from here on then loses nothing, even one that comes too late for the others to hear of. With
// --dir the rank has yet to count its exit there, and a relaunch makes up for its death.
static void finish_job(enum nearness nearness, bool is_done) {
    if (job_has_finished())
        return;
    fflush(NULL);
    kills_at(POINT_FINISH);
    if (is_done && !directory.is_used) {
        streams_flush();
        roster_note_state(RECORD_EXITED, 0);
    }
    if (protocol_conclude(nearness) == PLAN_RECOVER) {
        roster_note_state(RECORD_STARTED, 0);
        rollback_unwind();
    }
    kills_at(POINT_EXIT);
    life_enter(LIFE_FINISHED);
    coverage_finish();
    children_follow(false);
    file_rollback_remove_folder();
    // The lasting log goes on, since an exit handler may yet fail the job.
    undo_begin(UNDO_RECENT, NULL, 0);
    report_event(EVENT_FINISH, "\"checkpoints\":%llu", (unsigned long long)caches.epoch);
}

void finish_mpi(void) {
    probes_finish();
    kills_at(POINT_FINALIZE);
    // Not by the spares that are left, since a local recovery may spend one after this.
    bool protects_the_rest =
        (settings.spares || directory.is_used) && executable.has_units && job_is_protected();
    if (protects_the_rest && protocol_conclude(END_FINALIZING) == PLAN_RECOVER)
        rollback_unwind();
    if (!protects_the_rest) {
        finish_job(END_RETURNED, false);
        shutdown_mpi(fail_with_work_left);
    }
    comms_are_finalized = true;
}

// The end of a serial program stands for its MPI_Finalize, and so does the end of one with
// sessions.
static void finalize_if_implied(void) {
    if (!executable.is_serial && !sessions_have_ended())
        return;
    journal_mode = JOURNAL_OFF;
    comms_are_finalized = true;
}

void finish_main(int status) {
    finalize_if_implied();
    if (comms_are_finalized)
        finish_job(END_RETURNED,
                   !status && !exit_handlers_are_pending() && !may_have_destructors(NULL));
}

// Stopping MPI takes long. A death meanwhile fails the job only if destructors are then lost. That
// of libgfortran, which writes out the units, therefore runs first.
void finish_process(void) {
    IN_RUNTIME;
    if (!comms_are_finalized || job_is_closed() || getpid() != job.pid)
        return;
    const struct module *libgfortran = find_libgfortran();
    bool is_last_code = !may_have_destructors(libgfortran);
    finish_job(END_EXITING, is_last_code && !libgfortran && !exit_status);
    fflush(NULL);
    life_enter(LIFE_CLOSED);
    if (is_last_code) {
        if (libgfortran)
            run_destructors(libgfortran);
        streams_flush();
        watches_stop();
        note_exit();
    } else {
        roster_note_state(RECORD_CLOSING, exit_status);
    }
    kills_at(POINT_SHUTDOWN);
    shutdown_mpi(is_last_code ? exit_with_work_done : fail_with_work_left);
    if (is_last_code && libgfortran)
        exit_with_work_done(0);
}

static void on_program_exit(int status, void *unused) {
    (void)unused;
    IN_RUNTIME;
    if (!job_has_started() && job.is_resuming && job_is_protected())
        report_say("the program ended before MPI_Init, and has changed no files, since it was to "
                   "resume from %s",
                   settings.dir);
    if (!job_has_started() || getpid() != job.pid)
        return;
    exit_status = status;
    finalize_if_implied();
    if (comms_are_finalized) {
        finish_process();
        note_exit();
        return;
    }
    // Under ULFM the others would take this for a death, and go on.
    char message[128];
    snprintf(message, sizeof message, "rank %d exited with status %d before %s", job.rank, status,
             start_is_early ? "MPI_Init" : "MPI_Finalize");
    ending_abort((status & UCHAR_MAX) || start_is_early ? status : 1, message);
}

void finish_watch_exit(void) {
    on_exit(on_program_exit, NULL);
}

static bool stop_if_wanted(const struct tally *all) {
    if (!all->wants_stop)
        return true;
    uint64_t newest;
    if (!flush_finish(&newest) || protocol_conclude(END_EXITING) != PLAN_FINISHED)
        return false;
    life_enter(LIFE_FINISHED);
    uint64_t iteration = schedule_iteration();
    bool is_saved = flush_is_possible() && newest == flush_count.current;
    if (job.rank == 0) {
        report_event(EVENT_STOP, "\"checkpoint\":%" PRIu64 ",\"iteration\":%" PRIu64,
                     is_saved ? newest : 0, iteration);
        if (is_saved && RECORD_GET(spares_wanted) && !RECORD_GET(stop))
            report_say("stopped at iteration %" PRIu64 ", to go on with more spares", iteration);
        else if (is_saved)
            report_say("stopped at iteration %" PRIu64 " with checkpoint %" PRIu64
                       " in %s; run the same command again to resume",
                       iteration, newest, directory.path.text);
        else
            report_say("stopped at iteration %" PRIu64
                       ", which could not be saved in %s; the same command resumes from the last "
                       "checkpoint that was",
                       iteration, directory.path.text);
    }
    directory_close();
    // The program's exit handlers do not run, since it has not come to its end. `resil run` needs
    // no status, and mpirun would comment on one.
    fflush(NULL);
    roster_note_state(RECORD_STOPPED, STATUS_STOPPED);
    life_enter(LIFE_CLOSED);
    shutdown_mpi(exit_as_stopped);
    exit_as_stopped(0);
}

const struct participant finish_participant = {.follow_up = stop_if_wanted};
