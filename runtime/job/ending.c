#include "job/ending.h"

#include "base/buffer.h"
#include "base/context.h"
#include "base/report.h"
#include "files/inputs.h"
#include "files/mute.h"
#include "job/events.h"
#include "job/job.h"
#include "job/launcher.h"
#include "job/record.h"
#include "job/roster.h"

#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct buffer checks;

void ending_add_check(ending_check *check) {
    BUFFER_PUSH(&checks, ending_check *, check);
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
    if (!job_has_finished() && !launcher_end_job(status) && job_has_started())
        PMPI_Abort(MPI_COMM_WORLD, status);
    _exit(status);
}

__attribute__((noreturn)) static void end_job(enum record_state state, int status,
                                              const char *message) {
    IN_RUNTIME;
    for (size_t i = BUFFER_COUNT(&checks, ending_check *); i--;)
        (*BUFFER_AT(&checks, ending_check *, i))(message);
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
        report_text_event(EVENT_FATAL, message);
        roster_note_state(state, status);
        RECORD_SET(has_ended, true);
        for (int rank = 0; !record_is_watched() && rank < job.size; rank++)
            record_remove_undo_log(rank);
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
    roster_note_state(RECORD_ABORTED, 1);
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
        job_is_repairing() || (job_has_started() && phase_now() != PHASE_LIVE && !job.is_resuming);
    end_job(is_recovering ? RECORD_GAVE_UP : RECORD_ABORTED, 1, message);
}
