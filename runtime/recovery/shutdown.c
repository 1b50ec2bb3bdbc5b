#include "recovery/shutdown.h"

#include "checkpoint/rounds.h"
#include "job/watchdog.h"
#include "monitor/watches.h"
#include "process/process.h"

#include <unistd.h>

void shutdown_mpi(void (*on_expiry)(double seconds)) {
    static bool done;
    if (done)
        return;
    done = true;
    watchdog_start(on_expiry);
    watches_stop();
    rounds_stop();
    PMPI_Finalize();
    exit_handlers_run_for_mpi();
    watchdog_stop();
}

static void exit_now(double seconds) {
    (void)seconds;
    _exit(0);
}

void shutdown_spare(void) {
    shutdown_mpi(exit_now);
    _exit(0);
}
