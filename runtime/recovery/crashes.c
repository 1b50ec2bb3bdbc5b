#include "recovery/crashes.h"

#include "base/context.h"
#include "base/map.h"
#include "checkpoint/schedule.h"
#include "files/mute.h"
#include "job/ending.h"
#include "job/job.h"
#include "job/record.h"
#include "job/roster.h"
#include "migrate/successor.h"
#include "state/modules.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct sigaction earlier[NSIG];

static struct record_crash read_crash(int rank) {
    struct record_crash crash;
    record_read_file(RECORD_CRASH_PREFIX, (uint64_t)rank, &crash, sizeof crash);
    return crash;
}

static void write_crash(struct record_crash crash) {
    record_write_file(RECORD_CRASH_PREFIX, (uint64_t)job.rank, &crash, sizeof crash);
}

int crashes_signal_of(int rank) {
    return (int)read_crash(rank).signal;
}

void crashes_note_replacement(void) {
    write_crash((struct record_crash){.place = read_crash(job.rank).place});
}

// Returns whether this rank's last crash was the same.
static bool note_crash(int signal, uint64_t iteration) {
    if (job.rank == NO_RANK || successor_is_this() || job_is_closed() || getpid() != job.pid)
        return false;
    uint64_t before = read_crash(job.rank).place;
    uint64_t place = hash_mix(hash_mix(0, (uint64_t)signal), iteration);
    write_crash((struct record_crash){place, (uint64_t)signal});
    roster_note_role(ROSTER_RANK, job.rank);
    roster_note_state(RECORD_CRASHED, signal);
    return before == place;
}

// Until an older one has been tried, the checkpoint that the job resumed from may be at fault.
static bool may_blame_checkpoint(void) {
    return record_is_watched() && RECORD_GET(resumed_from) > RECORD_GET(set_aside);
}

// Other handlers may mend a fault and go on, as a garbage collector's does.
static bool is_fatal(int signal) {
    const struct module *handling = module_among_known(earlier[signal].sa_handler);
    return signal == SIGABRT ||
           (handling && (handling->class == MODULE_SYSTEM || module_is_libgfortran(handling)));
}

// The crash may have come while a lock was held, such as that of the C library's heap. A handler
// that writes a backtrace would then wait for ever.
static void limit_last_words(void) {
    struct sigevent killing = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec limit = {.it_value.tv_sec = (time_t)ceil(settings.freeze_limit)};
    timer_t timer;
    if (settings.freeze_limit && timer_create(CLOCK_MONOTONIC, &killing, &timer) == 0)
        timer_settime(timer, 0, &limit, NULL);
}

static void on_crash(int signal, siginfo_t *details, void *unused) {
    (void)unused;
    IN_RUNTIME;
    bool was_sent = details->si_code <= 0;
    sigaction(signal, &earlier[signal], NULL);
    if (is_fatal(signal))
        limit_last_words();
    uint64_t iteration = schedule_iteration();
    if (phase_now() == PHASE_REPLAYING)
        mute_show_last_words();
    if ((!was_sent || details->si_pid == getpid()) && note_crash(signal, iteration)) {
        char message[320];
        if (RECORD_GET(has_changed_job)) {
            snprintf(message, sizeof message,
                     "rank %d crashed (%s) at iteration %llu for the second time since the job "
                     "resumed with another build or set-up; the checkpoints stay, so try the "
                     "build and the settings that wrote them",
                     job.rank, sigdescr_np(signal), (unsigned long long)iteration);
            ending_abort(128 + signal, message);
        }
        if (may_blame_checkpoint()) {
            snprintf(message, sizeof message, "rank %d crashed (%s) at iteration %llu again",
                     job.rank, sigdescr_np(signal), (unsigned long long)iteration);
            ending_give_up(128 + signal, message);
        }
        snprintf(message, sizeof message,
                 "rank %d crashed (%s) at iteration %llu for the second time, so the fault is the "
                 "program's own; look for it with a debugger",
                 job.rank, sigdescr_np(signal), (unsigned long long)iteration);
        ending_abort(128 + signal, message);
    }
    // A faulting instruction runs again by itself.
    if (was_sent)
        raise(signal);
}

void crashes_watch(void) {
    // The crash may be an overflow of the stack.
    static char spare_stack[1 << 16];
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, &earlier[signals[i]]);
}
