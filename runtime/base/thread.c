#include "base/thread.h"

#include "base/context.h"
#include "base/report.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>

static struct timespec from_now(double seconds) {
    double deadline = context_now() + seconds;
    return (struct timespec){(time_t)deadline, (long)((deadline - (double)(time_t)deadline) * 1e9)};
}

static void *run(void *argument) {
    IN_RUNTIME;
    struct thread *thread = argument;
    thread->work(thread->argument);
    return NULL;
}

void thread_start(struct thread *thread, void (*work)(void *argument), void *argument) {
    IN_RUNTIME;
    *thread = (struct thread){.is_running = true, .work = work, .argument = argument};
    sem_init(&thread->stop, 0, 0);
    // With SIGXFSZ blocked too, a write past the limit on file size is a mere error.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread->id, NULL, run, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        report_fatal("cannot start a thread: %s; raise `ulimit -u`", strerror(error));
}

void thread_stop(struct thread *thread) {
    if (!thread->is_running)
        return;
    IN_RUNTIME;
    sem_post(&thread->stop);
    pthread_join(thread->id, NULL);
    sem_destroy(&thread->stop);
    thread->is_running = false;
}

bool thread_await_stop(struct thread *thread, double seconds) {
    struct timespec until = from_now(seconds);
    while (sem_clockwait(&thread->stop, CLOCK_MONOTONIC, &until) != 0)
        if (errno != EINTR)
            return false;
    // The work may ask again, further out.
    sem_post(&thread->stop);
    return true;
}

void thread_sleep(double seconds) {
    IN_RUNTIME;
    struct timespec until = from_now(seconds);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

struct held_lock thread_lock(pthread_mutex_t *lock) {
    struct held_lock held = {.lock = lock};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &held.mask);
    pthread_mutex_lock(lock);
    return held;
}

void thread_unlock(const struct held_lock *held) {
    pthread_mutex_unlock(held->lock);
    pthread_sigmask(SIG_SETMASK, &held->mask, NULL);
}
