// Threads of the runtime's own. They take no signals, and what they call is never the program's.
#ifndef RESIL_BASE_THREAD_H
#define RESIL_BASE_THREAD_H

#include "base/context.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>

struct thread {
    bool is_running;
    void (*work)(void *argument);
    void *argument;
    pthread_t id;
    sem_t stop;
};

// Ends the job if the system has no thread to give.
void thread_start(struct thread *thread, void (*work)(void *argument), void *argument);
// Asks it to stop, and waits until its work returns. Does nothing if it is not running.
void thread_stop(struct thread *thread);
// For the thread itself: sleeps, and returns true as soon as it is asked to stop.
bool thread_await_stop(struct thread *thread, double seconds);

void thread_sleep(double seconds);

struct held_lock {
    pthread_mutex_t *lock;
    sigset_t mask;
};

struct held_lock thread_lock(pthread_mutex_t *lock);
void thread_unlock(const struct held_lock *held);

// Holds the lock for the rest of the block, as the runtime. Signals wait meanwhile, since a handler
// may need the same lock.
#define HOLDING(lock)                                                                              \
    IN_RUNTIME;                                                                                    \
    const struct held_lock held __attribute__((cleanup(thread_unlock), unused)) = thread_lock(lock)

#endif
