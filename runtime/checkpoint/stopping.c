#include "checkpoint/stopping.h"

#include "base/context.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/flush.h"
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
    if ((settings.time_limit > 0 && context_now() - start_time >= settings.time_limit) ||
        (looks && RECORD_GET(stop)))
        is_wanted = true;
    return is_wanted;
}
