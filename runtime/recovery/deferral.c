#include "recovery/deferral.h"

#include "base/context.h"
#include "checkpoint/wakeup.h"
#include "job/ending.h"
#include "job/job.h"
#include "job/mpi_lock.h"
#include "job/watchdog.h"
#include "process/workers.h"
#include "recovery/unwind_tables.h"

#include <stdatomic.h>
#include <stdio.h>

static atomic_bool is_deferred;

// A thread that has been started since the last head may use the main thread's frames.
bool deferral_holds_here(void) {
    return !context.main_thread || context_in_openmp() ||
           (mpi_lock_is_used && (mpi_lock_has_suspended() || workers_have_newcomers()));
}

__attribute__((noreturn)) static void give_up(const char *outcome) {
    char message[1024];
    is_deferred = false;
    snprintf(message, sizeof message,
             "a failure met an MPI call among the threads of rank %d, which ran on without the "
             "call's result and %s; run with --dir, so that the job can be relaunched",
             job.rank, outcome);
    ending_give_up(1, message);
}

static void give_up_waiting(double seconds) {
    (void)seconds;
    give_up("did not come back to the main thread within --repair-limit");
}

// The program has met values that it would never have had.
static void blame_failure(const char *message) {
    char outcome[640];
    snprintf(outcome, sizeof outcome, "ended the job (%s)", message);
    if (is_deferred)
        give_up(outcome);
}

void deferral_begin(void) {
    static bool is_checked;
    if (!is_checked)
        ending_add_check(blame_failure);
    is_checked = is_deferred = true;
    wakeup_set(0);
    watchdog_start(give_up_waiting);
}

void deferral_end(void) {
    mpi_lock_dismiss_suspended();
    if (!is_deferred)
        return;
    is_deferred = false;
    wakeup_cancel();
    watchdog_stop();
}

void deferral_unwind_if_due(void) {
    if (!is_deferred || deferral_holds_here() || unwind_tables_missing_on_stack())
        return;
    deferral_end();
    resil_unwind();
}
