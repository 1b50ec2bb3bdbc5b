#include "recover/watchdog.h"

#include "base/context.h"
#include "recover/job.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

static pthread_t thread;
static sem_t over;
static bool watching;
static void (*expire)(double seconds);

static void *watch(void *unused) {
    IN_RUNTIME;
    double deadline = context_now() + job.options.repair_limit;
    struct timespec until = {(time_t)deadline, (long)((deadline - (double)(time_t)deadline) * 1e9)};
    while (sem_clockwait(&over, CLOCK_MONOTONIC, &until) != 0)
        if (context_now() >= deadline)
            expire(job.options.repair_limit);
    return unused;
}

void watchdog_start(void (*on_expiry)(double seconds)) {
    expire = on_expiry;
    sem_init(&over, 0, 0);
    watching = pthread_create(&thread, NULL, watch, NULL) == 0;
}

void watchdog_stop(void) {
    sem_post(&over);
    if (watching)
        pthread_join(thread, NULL);
    sem_destroy(&over);
}
