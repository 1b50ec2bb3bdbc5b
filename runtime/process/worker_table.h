// Shared by workers.c, which runs the threads, and saved_workers.c, which saves and restores them.
#ifndef RESIL_PROCESS_WORKER_TABLE_H
#define RESIL_PROCESS_WORKER_TABLE_H

#include "process/thread_data.h"
#include "process/workers.h"

#include <fenv.h>
#include <signal.h>
#include <stdatomic.h>

enum { WORKER_LIMIT = 1024 };

// All that an image holds of a thread, but for its frames and its thread data.
struct worker_facts {
    void *(*routine)(void *);
    void *argument, *result;
    size_t stack_size; // 0 if its stack has no fixed place
    // These are of its last wait.
    const struct wait *wait;
    char *frames_start, *frames_end;
    fenv_t environment;
    sigset_t mask;
    bool is_detached, is_of_library, is_of_loop, keeps_state;
};

struct worker {
    struct worker_facts facts;
    bool exists;
    pthread_t id, *id_wanted_at;
    _Atomic pid_t kernel_id; // 0 until it runs
    atomic_bool is_waiting, is_held;
    atomic_uint wakes;
    struct thread_data *data;
    // For a thread that takes another's place: the frames, until it has copied them.
    const char *_Atomic frames;
    ptrdiff_t shortfall;
    atomic_bool may_wait;
    // For the audit.
    uint64_t first_digest;
    bool sleeps_elsewhere;
    bool has_passed_head;
};

// The index decides where the stack lies.
extern struct worker workers[WORKER_LIMIT];
extern atomic_size_t workers_used; // no higher index has existed
extern atomic_bool workers_are_held;

// `frames` may be null, and then the thread runs its routine. Returns 0 or an errno.
int workers_start_at(size_t index, struct worker_facts facts, const char *frames);
// Ends a thread wherever it is, with no unwinding.
void workers_end(struct worker *worker);

#endif
