// The program's timers. Each goes on with the time that it had left, so that one which guards an
// iteration does not run out because of a recovery.
#include "job/callers.h"
#include "process/deadline.h"
#include "process/pointer.h"
#include "process/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

enum { INTERVAL_TIMERS = ITIMER_PROF + 1, TIMER_LIMIT = 1024 };

// The program's handle is this plus an index: the same in every process, and no address.
#define FIRST_HANDLE ((uintptr_t)1 << 62)

// A plain lookup may give the version from before 2003, whose timer_t is an int.
#define NEXT_OF_TIMERS(name)                                                                       \
    (__extension__({                                                                               \
        static void *current;                                                                      \
        if (!current)                                                                              \
            current = dlvsym(RTLD_NEXT, #name, "GLIBC_2.3.3");                                     \
        current ? (__typeof__(&(name)))current : NEXT(name);                                       \
    }))

struct timer {
    atomic_bool is_used;
    timer_t real;
    clockid_t clock;
    struct sigevent event;
};

struct saved_interval {
    int64_t is_set;
    struct itimerval left;
};

struct saved_timer {
    struct location value, function;
    struct itimerspec left;
    int32_t index, clock, notification, signal;
};

static bool is_interval_set[INTERVAL_TIMERS];
static struct timer timers[TIMER_LIMIT];
static atomic_int known; // the program's and the libraries'
static atomic_uint changes;

RESIL_EXPORT unsigned alarm(unsigned seconds) {
    is_interval_set[ITIMER_REAL] |= called_by_program(CALLER);
    return NEXT(alarm)(seconds);
}

RESIL_EXPORT useconds_t ualarm(useconds_t first, useconds_t interval) {
    is_interval_set[ITIMER_REAL] |= called_by_program(CALLER);
    return NEXT(ualarm)(first, interval);
}

RESIL_EXPORT int setitimer(__itimer_which_t which, const struct itimerval *wanted,
                           struct itimerval *before) {
    if ((unsigned)which < INTERVAL_TIMERS)
        is_interval_set[which] |= called_by_program(CALLER);
    return NEXT(setitimer)(which, wanted, before);
}

static int create_real(clockid_t clock, struct sigevent *event, timer_t *real) {
    changes++;
    known++;
    int result = NEXT_OF_TIMERS(timer_create)(clock, event, real);
    known -= result != 0;
    return result;
}

static int delete_real(timer_t real) {
    int result = NEXT_OF_TIMERS(timer_delete)(real);
    changes++;
    known -= result == 0;
    return result;
}

static struct timer *timer_of(timer_t handle) {
    uintptr_t index = (uintptr_t)handle - FIRST_HANDLE;
    return index < TIMER_LIMIT && timers[index].is_used ? &timers[index] : NULL;
}

static bool is_live_thread(pid_t thread) {
    IN_RUNTIME;
    return tgkill(getpid(), thread, 0) == 0;
}

RESIL_EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *handle) {
    if (!called_by_program(CALLER))
        return create_real(clock, event, handle);
    IN_RUNTIME;
    for (int index = 0; index < TIMER_LIMIT; index++) {
        struct timer *timer = &timers[index];
        if (atomic_exchange(&timer->is_used, true))
            continue;
        timer->clock = clock;
        timer->event = event ? *event
                             : (struct sigevent){.sigev_notify = SIGEV_SIGNAL,
                                                 .sigev_signo = SIGALRM,
                                                 .sigev_value.sival_int = index};
        // The program may have been told the id of the thread that this one replaces.
        if (timer->event.sigev_notify == SIGEV_THREAD_ID && context.main_thread &&
            !is_live_thread(timer->event._sigev_un._tid))
            timer->event._sigev_un._tid = gettid();
        int result = create_real(clock, &timer->event, &timer->real);
        if ((timer->is_used = result == 0))
            *handle = (timer_t)(FIRST_HANDLE + (uintptr_t)index);
        return result;
    }
    errno = EAGAIN;
    return -1;
}

static timer_t real_of(timer_t handle) {
    const struct timer *timer = timer_of(handle);
    if (timer)
        return timer->real;
    // A deleted handle must not pass for the kernel's timer of that index.
    return (uintptr_t)handle - FIRST_HANDLE < TIMER_LIMIT ? (timer_t)INT32_MAX : handle;
}

RESIL_EXPORT int timer_delete(timer_t handle) {
    struct timer *timer = timer_of(handle);
    int result = delete_real(real_of(handle));
    if (timer)
        timer->is_used = false;
    return result;
}

RESIL_EXPORT int timer_settime(timer_t handle, int flags, const struct itimerspec *wanted,
                               struct itimerspec *before) {
    const struct timer *timer = timer_of(handle);
    struct itimerspec shifted;
    if (timer && (flags & TIMER_ABSTIME) && (wanted->it_value.tv_sec || wanted->it_value.tv_nsec)) {
        shifted = (struct itimerspec){
            wanted->it_interval, deadline_on_system_clock(timer->clock, &wanted->it_value, CALLER)};
        wanted = &shifted;
    }
    return NEXT_OF_TIMERS(timer_settime)(real_of(handle), flags, wanted, before);
}

RESIL_EXPORT int timer_gettime(timer_t handle, struct itimerspec *left) {
    return NEXT_OF_TIMERS(timer_gettime)(real_of(handle), left);
}

RESIL_EXPORT int timer_getoverrun(timer_t handle) {
    return NEXT_OF_TIMERS(timer_getoverrun)(real_of(handle));
}

// Not every kernel has the list.
static int count_in_kernel(void) {
    FILE *list = fopen("/proc/self/timers", "re");
    int count = 0;
    for (char line[128]; list && fgets(line, sizeof line, list);)
        count += strncmp(line, "ID:", strlen("ID:")) == 0;
    if (list)
        fclose(list);
    return count;
}

static void audit(struct problem *problem) {
    unsigned changes_before = changes;
    int known_before = known;
    if (count_in_kernel() > known_before && changes == changes_before &&
        !foreign_is_trusted("timers"))
        problem_set(problem, "the process has a timer that timer_create did not make; use that "
                             "function, or run with --trust timers if no result depends on it");
    for (const struct timer *timer = timers; timer < timers + TIMER_LIMIT; timer++)
        if (timer->is_used && (timer->clock < 0 || (timer->event.sigev_notify == SIGEV_THREAD_ID &&
                                                    timer->event._sigev_un._tid != gettid())))
            problem_set(problem, "a timer of the program's is tied to the id of a thread or a "
                                 "process, which a replacement lacks; delete it before the head "
                                 "of the loop, or let it signal the process and use a CLOCK_ name");
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    for (int which = 0; which < INTERVAL_TIMERS; which++) {
        struct saved_interval saved = {.is_set = is_interval_set[which]};
        if (saved.is_set)
            getitimer(which, &saved.left);
        buffer_append(image, &saved, sizeof saved);
    }
    for (int index = 0; index < TIMER_LIMIT; index++) {
        const struct timer *timer = &timers[index];
        const struct sigevent *event = &timer->event;
        struct itimerspec left;
        if (!timer->is_used || NEXT_OF_TIMERS(timer_gettime)(timer->real, &left) != 0)
            continue;
        void *function = event->sigev_notify == SIGEV_THREAD ? event->sigev_notify_function : NULL;
        BUFFER_PUSH(image, struct saved_timer,
                    pointer_save(landmarks, event->sigev_value.sival_ptr),
                    pointer_save(landmarks, function), left, index, timer->clock,
                    event->sigev_notify, event->sigev_signo);
    }
}

static void prepare(struct reader saved, bool replaying) {
    (void)saved, (void)replaying;
    for (int which = 0; which < INTERVAL_TIMERS; which++)
        if (is_interval_set[which])
            NEXT(setitimer)(which, &(struct itimerval){0}, NULL);
    for (struct timer *timer = timers; timer < timers + TIMER_LIMIT; timer++)
        if (atomic_exchange(&timer->is_used, false))
            delete_real(timer->real);
}

static void restore_timer(const struct saved_timer *saved, const struct landmarks *landmarks) {
    struct timer *timer = &timers[saved->index % TIMER_LIMIT];
    void *value = pointer_restore(landmarks, saved->value, timer->event.sigev_value.sival_ptr);
    timer->clock = saved->clock;
    timer->event = (struct sigevent){.sigev_value.sival_ptr = value,
                                     .sigev_notify = saved->notification,
                                     .sigev_signo = saved->signal};
    if (saved->notification == SIGEV_THREAD)
        timer->event.sigev_notify_function = pointer_restore(landmarks, saved->function, NULL);
    if (saved->notification == SIGEV_THREAD_ID)
        timer->event._sigev_un._tid = gettid();
    timer->is_used = true;
    if (create_real(timer->clock, &timer->event, &timer->real) != 0 ||
        NEXT_OF_TIMERS(timer_settime)(timer->real, 0, &saved->left, NULL) != 0)
        report_fatal("cannot restore a timer: %s; raise `ulimit -i`", strerror(errno));
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    for (int which = 0; which < INTERVAL_TIMERS; which++) {
        const struct saved_interval *interval = READER_TAKE(&saved, struct saved_interval);
        if ((is_interval_set[which] = interval->is_set))
            NEXT(setitimer)(which, &interval->left, NULL);
    }
    while (saved.left)
        restore_timer(READER_TAKE(&saved, struct saved_timer), landmarks);
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    reader_take(&saved, INTERVAL_TIMERS * sizeof(struct saved_interval));
    while (saved.left) {
        const struct saved_timer *timer = READER_TAKE(&saved, struct saved_timer);
        pointer_visit(visitor, &timer->value);
        pointer_visit(visitor, &timer->function);
    }
}

const struct provider timers_provider = {.tag = "timers",
                                         .audit = audit,
                                         .save = save,
                                         .prepare = prepare,
                                         .restore = restore,
                                         .each_location = each_location};
