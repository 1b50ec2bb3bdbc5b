// Waits: those that end at a given time, and those in which a thread may be idle at a head.
#include "base/context.h"
#include "libc/file_calls.h"
#include "process/deadline.h"
#include "process/workers.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <threads.h>
#include <unistd.h>

// Some of the functions take null for no deadline.
static const struct timespec *shifted(clockid_t id, const struct timespec *volatile deadline,
                                      struct timespec *until, const void *caller) {
    if (!deadline)
        return NULL;
    *until = deadline_on_system_clock(id, deadline, caller);
    return until;
}

#define SHIFTED(id) shifted(id, deadline, &(struct timespec){0}, CALLER)
#define DEADLINE const struct timespec *deadline

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define WAIT(type, name, parameters, ...)                                                          \
    RESIL_EXPORT type name parameters {                                                            \
        return NEXT(name)(__VA_ARGS__);                                                            \
    }
#define WAITS_FOR(type, timed, clocked)                                                            \
    WAIT(int, timed, (type * object, DEADLINE), object, SHIFTED(CLOCK_REALTIME))                   \
    WAIT(int, clocked, (type * object, clockid_t id, DEADLINE), object, id, SHIFTED(id))
// NOLINTEND(bugprone-macro-parentheses)

WAITS_FOR(pthread_mutex_t, pthread_mutex_timedlock, pthread_mutex_clocklock)
WAITS_FOR(pthread_rwlock_t, pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock)
WAITS_FOR(pthread_rwlock_t, pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock)
WAIT(int, mtx_timedlock, (mtx_t * mutex, DEADLINE), mutex, SHIFTED(CLOCK_REALTIME))

// A restored thread waits again, so its deadline is shifted only when the call is made.
struct limit {
    clockid_t clock;
    const struct timespec *time; // null for none
    const void *caller;
    int flags;             // of a sleep
    struct timespec *left; // of a sleep
};

#define SYSTEM_TIME(limit)                                                                         \
    shifted((limit)->clock, (limit)->time, &(struct timespec){0}, (limit)->caller)

// Before glibc 2.36, dlsym finds a pthread_cond_wait that is meant for an older kind of condition.
static long await_condition(const struct wait *wait) {
    static const struct timespec never = {.tv_sec = (time_t)1 << 40};
    const struct limit *limit = wait->details;
    return NEXT(pthread_cond_clockwait)(wait->object, wait->mutex, limit->clock,
                                        limit->time ? SYSTEM_TIME(limit) : &never);
}

static int wait_for_condition(void *condition, void *mutex, clockid_t clock, DEADLINE,
                              const void *caller) {
    struct limit limit = {.clock = clock, .time = deadline, .caller = caller};
    return (int)workers_wait(
        &(struct wait){WAIT_CONDITION, await_condition, condition, mutex, &limit, deadline});
}

RESIL_EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return wait_for_condition(condition, mutex, CLOCK_MONOTONIC, NULL, NULL);
}

RESIL_EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                        clockid_t id, DEADLINE) {
    return wait_for_condition(condition, mutex, id, deadline, CALLER);
}

RESIL_EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                        DEADLINE) {
    // No function tells which clock a condition was made with.
    enum { USES_MONOTONIC_CLOCK = 2 };
    unsigned flags = __atomic_load_n(&condition->__data.__wrefs, __ATOMIC_RELAXED);
    clockid_t id = flags & USES_MONOTONIC_CLOCK ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    return wait_for_condition(condition, mutex, id, deadline, CALLER);
}

static int in_terms_of_c11(int error) {
    return !error ? thrd_success : error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

RESIL_EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return in_terms_of_c11(wait_for_condition(condition, mutex, CLOCK_MONOTONIC, NULL, NULL));
}

RESIL_EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, DEADLINE) {
    return in_terms_of_c11(wait_for_condition(condition, mutex, CLOCK_REALTIME, deadline, CALLER));
}

static long await_semaphore(const struct wait *wait) {
    const struct limit *limit = wait->details;
    return limit->time ? NEXT(sem_clockwait)(wait->object, limit->clock, SYSTEM_TIME(limit))
                       : NEXT(sem_wait)(wait->object);
}

static int wait_for_semaphore(sem_t *semaphore, clockid_t clock, DEADLINE, const void *caller) {
    struct limit limit = {.clock = clock, .time = deadline, .caller = caller};
    return (int)workers_wait(
        &(struct wait){WAIT_SEMAPHORE, await_semaphore, semaphore, NULL, &limit, deadline});
}

RESIL_EXPORT int sem_wait(sem_t *semaphore) {
    return wait_for_semaphore(semaphore, CLOCK_MONOTONIC, NULL, NULL);
}

RESIL_EXPORT int sem_timedwait(sem_t *semaphore, DEADLINE) {
    return wait_for_semaphore(semaphore, CLOCK_REALTIME, deadline, CALLER);
}

RESIL_EXPORT int sem_clockwait(sem_t *semaphore, clockid_t id, DEADLINE) {
    return wait_for_semaphore(semaphore, id, deadline, CALLER);
}

static long await_barrier(const struct wait *wait) {
    return NEXT(pthread_barrier_wait)(wait->object);
}

RESIL_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) {
    return (int)workers_wait(
        &(struct wait){.kind = WAIT_BARRIER, .call = await_barrier, .object = barrier});
}

static long await_time(const struct wait *wait) {
    const struct limit *limit = wait->details;
    if (!limit)
        return NEXT(sched_yield)();
    return NEXT(clock_nanosleep)(limit->clock, limit->flags,
                                 limit->flags & TIMER_ABSTIME ? SYSTEM_TIME(limit) : limit->time,
                                 limit->left);
}

static int pause_for(const struct limit *limit) {
    return (int)workers_wait(
        &(struct wait){.kind = WAIT_PAUSE, .call = await_time, .details = limit});
}

RESIL_EXPORT int clock_nanosleep(clockid_t id, int flags, DEADLINE, struct timespec *left) {
    return pause_for(&(struct limit){id, deadline, CALLER, flags, left});
}

RESIL_EXPORT int nanosleep(const struct timespec *length, struct timespec *left) {
    int error = pause_for(&(struct limit){CLOCK_REALTIME, length, NULL, 0, left});
    if (error)
        errno = error;
    return error ? -1 : 0;
}
ALSO_NAMED(__nanosleep, nanosleep);

RESIL_EXPORT int usleep(useconds_t length) {
    return nanosleep(&(struct timespec){length / 1000000, length % 1000000 * 1000L}, NULL);
}

RESIL_EXPORT unsigned sleep(unsigned seconds) {
    struct timespec left = {.tv_sec = seconds};
    return nanosleep(&left, &left) ? (unsigned)left.tv_sec : 0;
}

RESIL_EXPORT int thrd_sleep(const struct timespec *length, struct timespec *left) {
    return !nanosleep(length, left) ? 0 : errno == EINTR ? -1 : -2;
}

RESIL_EXPORT int sched_yield(void) {
    return pause_for(NULL);
}
ALSO_NAMED(__sched_yield, sched_yield);

RESIL_EXPORT void thrd_yield(void) {
    pause_for(NULL);
}
