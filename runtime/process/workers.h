// The threads that the program and its libraries start, other than OpenMP's. Each runs on a stack
// at a fixed address. One that waits at a head is saved with that stack, and a restore puts a new
// thread in its place, which waits in the same call.
#ifndef RESIL_PROCESS_WORKERS_H
#define RESIL_PROCESS_WORKERS_H

#include <pthread.h>
#include <stdbool.h>

enum wait_kind {
    WAIT_CONDITION,
    WAIT_SEMAPHORE,
    WAIT_BARRIER,
    WAIT_FUTEX,
    WAIT_DESCRIPTOR,
    WAIT_PAUSE
};

// A call in which a thread may be idle. It lies on the thread's stack, and can be made again.
struct wait {
    enum wait_kind kind;
    long (*call)(const struct wait *wait); // gives 0 unless the time ran out, or it failed
    void *object;
    pthread_mutex_t *mutex; // of a condition
    const void *details;
    bool is_timed;
};

// These stand for the C library's functions.
int workers_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument, bool is_of_library);
int workers_detach(pthread_t id);
void workers_note_join(pthread_t id);
// Safe in any thread.
long workers_wait(const struct wait *wait);

// A scan or a restore holds back the threads that wake by themselves, until this is called.
void workers_go_on(void);

// Whether the program has started a thread since the last scan, and has yet to join it.
bool workers_have_newcomers(void);

// Tells this thread from the others, alike in every process. The main thread has 0.
unsigned workers_own_number(void);

#endif
