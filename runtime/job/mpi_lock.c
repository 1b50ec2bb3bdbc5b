#include "job/mpi_lock.h"

#include "base/thread.h"
#include "job/phase.h"
#include "resil_abi.h"

#include <stdatomic.h>

// A free lock goes to whoever comes, which saves a switch of threads. One that polls would keep it
// for ever that way, so now and then it is handed to the first waiter.
enum { RELEASES_PER_HAND_OVER = 64 };

struct waiter {
    struct waiter *next;
    sem_t call;
    bool is_called, has_lock;
};

bool mpi_lock_is_used;

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static struct waiter *_Atomic first_waiter, *last_waiter;
static bool is_taken;
static _Atomic pthread_t holder;

// These belong to the holder.
static int depth;
static int switching_depth; // the runtime's depth in a blocked call that may give way, or 0
static int suspended, blocked;
static bool is_mpi_shared, is_lent, is_recalling;
static unsigned repairs;

void mpi_lock_start(bool shares_mpi) {
    is_mpi_shared = shares_mpi;
    mpi_lock_is_used = true;
}

static bool is_held_here(void) {
    return pthread_equal(holder, pthread_self());
}

static void wait_in_queue(void) {
    struct waiter own = {0};
    sem_init(&own.call, false, 0);
    if (first_waiter)
        last_waiter->next = &own;
    else
        first_waiter = &own;
    last_waiter = &own;
    while (!own.has_lock && (is_taken || first_waiter != &own)) {
        own.is_called = false;
        pthread_mutex_unlock(&queue_lock);
        NEXT(sem_wait)(&own.call);
        pthread_mutex_lock(&queue_lock);
    }
    first_waiter = own.next;
}

static void take(void) {
    pthread_mutex_lock(&queue_lock);
    if (is_taken)
        wait_in_queue();
    is_taken = true;
    pthread_mutex_unlock(&queue_lock);
    holder = pthread_self();
}

static void give(bool hands_over) {
    holder = 0;
    pthread_mutex_lock(&queue_lock);
    struct waiter *next = first_waiter;
    is_taken = next && hands_over;
    if (next) {
        next->has_lock = hands_over;
        if (!next->is_called)
            sem_post(&next->call);
        next->is_called = true;
    }
    pthread_mutex_unlock(&queue_lock);
}

static int suspend(void) {
    int own_depth = depth;
    suspended++;
    depth = switching_depth = 0;
    give(true);
    return own_depth;
}

static void resume(int own_depth) {
    take();
    depth = own_depth;
    suspended--;
}

static void give_way(void) {
    int own_switching_depth = switching_depth;
    resume(suspend());
    switching_depth = own_switching_depth;
}

bool mpi_lock_acquire(void) {
    if (!is_held_here())
        for (take(); job_is_repairing(); take())
            give(true);
    return ++depth;
}

void mpi_lock_release(void) {
    static unsigned releases;
    if (!--depth)
        give(++releases % RELEASES_PER_HAND_OVER == 0);
}

static void follow_repair(bool was_unwinding) {
    while (job_is_repairing())
        give_way();
    if (!was_unwinding && phase_now() == PHASE_UNWINDING)
        resil_unwind();
}

void mpi_lock_yield(void) {
    if (!first_waiter || !is_held_here())
        return;
    bool was_unwinding = phase_now() == PHASE_UNWINDING;
    give_way();
    follow_repair(was_unwinding);
}

// A deeper call belongs to some callback, which the other threads must not interrupt.
int mpi_lock_switch(void) {
    if (first_waiter && switching_depth && switching_depth == context.runtime_depth)
        give_way();
    return 0;
}

struct blocked_call mpi_lock_begin_blocking(void) {
    if (!is_held_here())
        return (struct blocked_call){0};
    struct blocked_call call = {depth, phase_now() == PHASE_UNWINDING};
    blocked++;
    if (is_mpi_shared)
        suspend();
    else
        switching_depth = context.runtime_depth;
    return call;
}

void mpi_lock_end_blocking(struct blocked_call call) {
    if (is_mpi_shared)
        resume(call.depth);
    switching_depth = 0;
    blocked--;
    follow_repair(call.was_unwinding);
}

bool mpi_lock_has_suspended(void) {
    return suspended;
}

int mpi_lock_count_blocked(void) {
    return blocked;
}

bool mpi_lock_is_wanted(void) {
    return suspended || first_waiter;
}

void mpi_lock_lend(double seconds) {
    if (!is_held_here()) {
        thread_sleep(seconds);
        return;
    }
    is_lent = true;
    int own_depth = suspend();
    thread_sleep(seconds);
    resume(own_depth);
    is_lent = false;
}

bool mpi_lock_await_return(void) {
    unsigned before = repairs;
    while (is_lent)
        mpi_lock_yield();
    return repairs == before;
}

void mpi_lock_recall_blocked(void) {
    repairs++;
    is_recalling = true;
    while (blocked)
        give_way();
    is_recalling = false;
}

bool mpi_lock_is_recalling(void) {
    return is_recalling;
}

void mpi_lock_dismiss_suspended(void) {
    while (suspended)
        give_way();
}
