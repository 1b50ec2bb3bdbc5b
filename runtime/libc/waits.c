// Waits that end at a given time.
#include "base/context.h"
#include "libc/time.h"

#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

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
WAITS_FOR(sem_t, sem_timedwait, sem_clockwait)

WAIT(int, pthread_timedjoin_np, (pthread_t thread, void **result, DEADLINE), thread, result,
     SHIFTED(CLOCK_REALTIME))
WAIT(int, pthread_clockjoin_np, (pthread_t thread, void **result, clockid_t id, DEADLINE), thread,
     result, id, SHIFTED(id))
WAIT(int, pthread_cond_clockwait,
     (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t id, DEADLINE), condition, mutex,
     id, SHIFTED(id))
WAIT(int, cnd_timedwait, (cnd_t * condition, mtx_t *mutex, DEADLINE), condition, mutex,
     SHIFTED(CLOCK_REALTIME))
WAIT(int, mtx_timedlock, (mtx_t * mutex, DEADLINE), mutex, SHIFTED(CLOCK_REALTIME))
WAIT(int, clock_nanosleep, (clockid_t id, int flags, DEADLINE, struct timespec *left), id, flags,
     flags &TIMER_ABSTIME ? SHIFTED(id) : deadline, left)

RESIL_EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                        DEADLINE) {
    // No function tells which clock a condition was made with.
    enum { USES_MONOTONIC_CLOCK = 2 };
    unsigned flags = __atomic_load_n(&condition->__data.__wrefs, __ATOMIC_RELAXED);
    clockid_t id = flags & USES_MONOTONIC_CLOCK ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    return NEXT(pthread_cond_clockwait)(condition, mutex, id, SHIFTED(id));
}
