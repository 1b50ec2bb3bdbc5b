#include "job/ending.h"

#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/file_rollback.h"
#include "cxx/streams.h"
#include "files/inputs.h"
#include "files/mute.h"
#include "job/events.h"
#include "job/exits.h"
#include "job/job.h"
#include "job/launcher.h"
#include "job/record.h"
#include "migrate/successor.h"
#include "monitor/roster.h"
#include "monitor/watches.h"
#include "state/modules.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pid_t own_pid;

static int exit_status;
static bool is_closed; // a crash is now Open MPI's, and loses nothing

static void record(enum record_state state, int status) {
    roster_note_state(state, status, job.options.spares - job.spares);
}

static struct record_crash read_crash(int rank) {
    struct record_crash crash;
    record_read_file(RECORD_CRASH_PREFIX, (uint64_t)rank, &crash, sizeof crash);
    return crash;
}

static void write_crash(struct record_crash crash) {
    record_write_file(RECORD_CRASH_PREFIX, (uint64_t)job.rank, &crash, sizeof crash);
}

void ending_start(void) {
    own_pid = getpid();
    roster_note_role(job.rank == NO_RANK ? ROSTER_SPARE : ROSTER_RANK, job.rank);
    if (job.rank != NO_RANK)
        record(RECORD_STARTED, 0);
    if (job.is_replacement)
        write_crash((struct record_crash){.place = read_crash(job.rank).place});
}

bool ending_note_crash(int signal, uint64_t iteration) {
    if (job.rank == NO_RANK || successor_is_this() || is_closed || getpid() != own_pid)
        return false;
    uint64_t before = read_crash(job.rank).place;
    uint64_t place = hash_mix(hash_mix(0, (uint64_t)signal), iteration);
    write_crash((struct record_crash){place, (uint64_t)signal});
    roster_note_role(ROSTER_RANK, job.rank);
    record(RECORD_CRASHED, signal);
    return before == place;
}

int ending_crash_of(int rank) {
    return (int)read_crash(rank).signal;
}

static void note_status(int status, void *unused) {
    (void)unused;
    exit_status = status;
}

void ending_watch_status(void) {
    on_exit(note_status, NULL);
}

// Nothing of the program's runs after this.
static void note_exit(void) {
    static atomic_flag is_noted = ATOMIC_FLAG_INIT;
    fflush(NULL);
    if (atomic_flag_test_and_set(&is_noted))
        return;
    directory_guard_write();
    if ((exit_status & UCHAR_MAX) == 0)
        exits_count_success();
    directory_close();
    record(RECORD_EXITED, exit_status);
}

// The executable's exit handlers have run by now, and the compiler's own destructor does nothing
// more. A library's statics are still to be destroyed.
static bool may_have_destructors(void) {
    modules_refresh();
    for (size_t i = 1; i < module_count(); i++) {
        const struct module *module = module_at(i);
        if (module->loaded && module->class != MODULE_SYSTEM && !strstr(module->name, "libstdc++"))
            return true;
    }
    return module_dynamic_value(module_at(0), DT_FINI_ARRAYSZ) > sizeof(void *);
}

// Stopping MPI takes long. A death meanwhile fails the job only if destructors are then lost.
void ending_close(void) {
    IN_RUNTIME;
    if (!job.finalized || is_closed || getpid() != own_pid)
        return;
    job_finish(false);
    fflush(NULL);
    record(RECORD_CLOSING, exit_status);
    is_closed = true;
    if (!may_have_destructors()) {
        streams_flush();
        watches_stop();
        note_exit();
    }
    job_stop();
}

void ending_exit_now(void) {
    if (is_closed && job.finalized)
        note_exit();
    _exit(job.finalized ? exit_status : 0);
}

static void on_program_exit(int status, void *unused) {
    (void)unused;
    IN_RUNTIME;
    if (!job.started && job.is_resuming && job_is_protected())
        report_say("the program ended before MPI_Init, and has changed no files, since it was to "
                   "resume from %s",
                   job.options.dir);
    if (!job.started || getpid() != own_pid)
        return;
    exit_status = status;
    if (job.is_serial)
        job_end_serial();
    if (job.finalized) {
        ending_close();
        note_exit();
        return;
    }
    // Under ULFM the others would take this for a death, and go on.
    char message[128];
    snprintf(message, sizeof message, "rank %d exited with status %d before %s", job.rank, status,
             job.is_early ? "MPI_Init" : "MPI_Finalize");
    ending_abort((status & UCHAR_MAX) || job.is_early ? status : 1, message);
}

void ending_watch_exit(void) {
    on_exit(on_program_exit, NULL);
}

// On each node, the first to create a file in the launcher's own directory speaks. Nodes other than
// the first wait, and are mostly ended before their turn.
static bool may_speak(void) {
    if (!launcher_is_on_first_node())
        sleep(2);
    const char *directory = getenv("PMIX_SERVER_TMPDIR"), *name = getenv("PMIX_NAMESPACE");
    if (!directory || !name)
        return launcher_may_speak_without_pmix();
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/resil-ended-%s", directory, name);
    return mkdir(path, 0700) == 0 || errno != EEXIST;
}

__attribute__((noreturn)) static void end_all(int status) {
    if (!job.finished && !launcher_end_job(status) && job.started)
        PMPI_Abort(MPI_COMM_WORLD, status);
    _exit(status);
}

__attribute__((noreturn)) static void end_job(enum record_state state, int status,
                                              const char *message) {
    IN_RUNTIME;
    if (successor_is_this() && !job.is_repairing && context.main_thread)
        successor_quit(message);
    // A job that has stood still may first notice something else.
    directory_guard_write();
    if (may_speak()) {
        fflush(NULL);
        if (phase_now() == PHASE_REPLAYING)
            mute_show_last_words();
        if (phase_now() == PHASE_REPLAYING && inputs_unchecked())
            report_say("the input %s has another date than when the job read it; if it has "
                       "changed, that may be the cause",
                       inputs_unchecked());
        report_say("%s", message);
        if (state == RECORD_GAVE_UP)
            events_begin();
        report_text_event("fatal", message);
        record(state, status);
        RECORD_SET(has_ended, true);
        for (int rank = 0; !record_is_watched() && rank < job.size; rank++)
            file_rollback_remove_log(rank);
    } else {
        sleep(5);
    }
    end_all(status);
}

// Streams are not flushed, and every other thread that is about to write waits here for the end.
void ending_lose_lock(const char *path) {
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    report_set_event_sink(NULL);
    record(RECORD_ABORTED, 1);
    RECORD_SET(has_lost_lock, true);
    RECORD_SET(has_ended, true);
    if (may_speak())
        report_say("another job has taken over %s while this one stood still, so this one ends",
                   path);
    else
        sleep(5);
    end_all(1);
}

void ending_abort(int status, const char *message) {
    end_job(RECORD_ABORTED, status, message);
}

void ending_give_up(int status, const char *message) {
    end_job(RECORD_GAVE_UP, status, message);
}

// What stops a resume would stop the next one too.
void ending_fail(const char *message) {
    bool is_recovering =
        job.is_repairing || (job.started && phase_now() != PHASE_LIVE && !job.is_resuming);
    end_job(is_recovering ? RECORD_GAVE_UP : RECORD_ABORTED, 1, message);
}

// The program's exit handlers do not run, since it has not come to its end. `resil run` needs no
// status, and mpirun would comment on one.
void ending_stop(void) {
    fflush(NULL);
    record(RECORD_STOPPED, STATUS_STOPPED);
    is_closed = true;
    job_stop();
    _exit(record_is_watched() ? 0 : STATUS_STOPPED);
}

// MPI_Finalize is for all processes together. To the others this is the death of a spare.
void ending_drop_out(void) {
    watches_stop();
    raise(SIGKILL);
    abort();
}
