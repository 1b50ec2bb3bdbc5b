#include "checkpoint/stopping.h"

#include "base/context.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/schedule.h"
#include "job/ending.h"
#include "job/job.h"
#include "job/record.h"

#include <inttypes.h>
#include <signal.h>

static volatile sig_atomic_t is_wanted, has_hint;
static double start_time;

static void on_signal(int number) {
    if (number == SIGCONT)
        has_hint = true;
    else
        is_wanted = true;
}

void stopping_watch(void) {
    start_time = context_now();
    const int signals[] = {SIGTERM, SIGUSR1, SIGCONT};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, before;
    sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (sigaction(signals[i], NULL, &before) == 0 &&
            (before.sa_handler == SIG_DFL || before.sa_handler == SIG_IGN)) {
            sigaction(signals[i], &action, NULL);
            sigaddset(&watched, signals[i]);
        }
    // A launcher that is shielded from them may pass that on.
    sigprocmask(SIG_UNBLOCK, &watched, NULL);
}

void stopping_request(void) {
    is_wanted = true;
}

bool stopping_is_wanted(void) {
    if (!directory.is_used)
        return false;
    bool looks = record_is_watched() && (job.rank == 0 || has_hint);
    has_hint = false;
    if ((job.options.time_limit > 0 && context_now() - start_time >= job.options.time_limit) ||
        (looks && RECORD_GET(stop)))
        is_wanted = true;
    return is_wanted;
}

void stopping_stop(void) {
    uint64_t newest;
    if (!flush_finish(&newest) || !job_leave())
        return;
    uint64_t iteration = schedule_iteration();
    bool is_saved = flush_is_possible() && newest == flush_count.current;
    if (job.rank == 0) {
        report_event("stop", "\"checkpoint\":%" PRIu64 ",\"iteration\":%" PRIu64,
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
    ending_stop();
}
