#include "job/watchdog.h"

#include "base/thread.h"
#include "job/job.h"

static struct thread watcher;
static void (*expire)(double seconds);

static void watch(void *unused) {
    (void)unused;
    if (!thread_await_stop(&watcher, settings.repair_limit))
        expire(settings.repair_limit);
}

void watchdog_start(void (*on_expiry)(double seconds)) {
    expire = on_expiry;
    thread_start(&watcher, watch, NULL);
}

void watchdog_stop(void) {
    thread_stop(&watcher);
}
