// The program's readings of clocks: shifted on a replacement, and passed through the set-up log.

#include "job/callers.h"
#include "mpi/hooks.h"
#include "replay/answers.h"
#include "state/clocks.h"
#include "state/ticks.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <unistd.h>

static int64_t shift_for(const void *caller, int64_t shift) {
    return shift && reads_clock_for_program(caller) ? shift : 0;
}

// A rank that catches up gets the first run's readings, and its own must not fall behind them.
static void keep_up(enum clock_kind kind, int64_t live, int64_t given, int64_t unit) {
    if (message_log_mode == MESSAGE_LOG_CATCHING_UP && given > live)
        clocks_advance(kind, (given - live + 1) * unit);
}

static int64_t in_microseconds(struct timeval time) {
    return time.tv_sec * INT64_C(1000000) + time.tv_usec;
}

#define TICKS_FOR(caller) (ticks_are_on && reads_clock_for_program(caller))
#define SHIFT(kind) shift_for(CALLER, clocks_shift(kind))

// A coarse reading is made from a fine one, since a sum of two roundings could fall behind.
static clock_t in_units(struct timespec time, int64_t shift, long per_second) {
    time = clocks_add(time, shift);
    return time.tv_sec * per_second + time.tv_nsec / (1000000000 / per_second);
}

static clock_t read_in_units(clockid_t id, int64_t shift, long per_second) {
    struct timespec now;
    NEXT(clock_gettime)(id, &now);
    return in_units(now, shift, per_second);
}

static struct timespec finer(struct timeval time) {
    return (struct timespec){time.tv_sec, time.tv_usec * 1000};
}

static struct timeval coarser(struct timespec time) {
    return (struct timeval){time.tv_sec, time.tv_nsec / 1000};
}

static void add_to(struct timeval *time, int64_t nanoseconds) {
    *time = coarser(clocks_add(finer(*time), nanoseconds));
}

RESIL_EXPORT time_t time(time_t *out) {
    int64_t shift = SHIFT(CLOCK_WALL);
    time_t now = shift ? read_in_units(CLOCK_REALTIME, shift, 1) : NEXT(time)(NULL);
    if (TICKS_FOR(CALLER))
        now = ticks_read(CLOCK_REALTIME).tv_sec;
    else
        answer_pass(CALLER, __func__, &now, sizeof now);
    if (out)
        *out = now;
    return now;
}

RESIL_EXPORT clock_t clock(void) {
    if (TICKS_FOR(CALLER))
        return in_units(ticks_read(CLOCK_MONOTONIC), 0, CLOCKS_PER_SEC);
    clock_t used = read_in_units(CLOCK_PROCESS_CPUTIME_ID, SHIFT(CLOCK_CPU), CLOCKS_PER_SEC);
    clock_t live = used;
    answer_pass(CALLER, __func__, &used, sizeof used);
    keep_up(CLOCK_CPU, live, used, 1000000000 / CLOCKS_PER_SEC);
    return used;
}

RESIL_EXPORT clock_t times(struct tms *out) {
    long per_second = sysconf(_SC_CLK_TCK);
    if (TICKS_FOR(CALLER)) {
        clock_t now = in_units(ticks_read(CLOCK_MONOTONIC), 0, per_second);
        if (out)
            *out = (struct tms){.tms_utime = now};
        return now;
    }
    struct {
        struct tms used;
        clock_t now;
    } answer;
    struct rusage used;
    NEXT(times)(&answer.used);
    NEXT(getrusage)(RUSAGE_SELF, &used);
    answer.now = read_in_units(CLOCK_MONOTONIC, SHIFT(CLOCK_STEADY), per_second);
    answer.used.tms_utime = in_units(finer(used.ru_utime), SHIFT(CLOCK_USER), per_second);
    answer.used.tms_stime = in_units(finer(used.ru_stime), SHIFT(CLOCK_SYSTEM), per_second);
    struct tms live = answer.used;
    answer_pass(CALLER, __func__, &answer, sizeof answer);
    keep_up(CLOCK_USER, live.tms_utime, answer.used.tms_utime, 1000000000 / per_second);
    keep_up(CLOCK_SYSTEM, live.tms_stime, answer.used.tms_stime, 1000000000 / per_second);
    if (out)
        *out = answer.used;
    return answer.now;
}

RESIL_EXPORT int gettimeofday(struct timeval *now, void *zone) {
    int result = NEXT(gettimeofday)(now, zone);
    if (TICKS_FOR(CALLER)) {
        *now = coarser(ticks_read(CLOCK_REALTIME));
        return result;
    }
    add_to(now, SHIFT(CLOCK_WALL));
    answer_pass(CALLER, __func__, now, sizeof *now);
    return result;
}

static int read_clock(clockid_t id, struct timespec *now, const void *caller) {
    if (NEXT(clock_gettime)(id, now) != 0)
        return -1;
    if (TICKS_FOR(caller)) {
        *now = ticks_read(id);
        return 0;
    }
    *now = clocks_add(*now, shift_for(caller, clocks_shift_of(id)));
    struct timespec live = *now;
    answer_pass(caller, "clock_gettime", now, sizeof *now);
    if (id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID)
        keep_up(CLOCK_CPU, live.tv_nsec, (now->tv_sec - live.tv_sec) * 1000000000 + now->tv_nsec,
                1);
    return 0;
}

RESIL_EXPORT int clock_gettime(clockid_t id, struct timespec *now) {
    return read_clock(id, now, CALLER);
}

RESIL_EXPORT int timespec_get(struct timespec *now, int base) {
    return base == TIME_UTC && read_clock(CLOCK_REALTIME, now, CALLER) == 0 ? base : 0;
}

RESIL_EXPORT int getrusage(__rusage_who_t who, struct rusage *used) {
    if (NEXT(getrusage)(who, used) != 0)
        return -1;
    if (TICKS_FOR(CALLER)) {
        *used = (struct rusage){.ru_utime = coarser(ticks_read(CLOCK_MONOTONIC))};
        return 0;
    }
    if (who != RUSAGE_CHILDREN) {
        add_to(&used->ru_utime, SHIFT(CLOCK_USER));
        add_to(&used->ru_stime, SHIFT(CLOCK_SYSTEM));
    }
    int64_t user = in_microseconds(used->ru_utime), system = in_microseconds(used->ru_stime);
    answer_pass(CALLER, __func__, used, sizeof *used);
    if (who != RUSAGE_CHILDREN) {
        keep_up(CLOCK_USER, user, in_microseconds(used->ru_utime), 1000);
        keep_up(CLOCK_SYSTEM, system, in_microseconds(used->ru_stime), 1000);
    }
    return 0;
}

RESIL_EXPORT int ftime(struct timeb *out) {
    struct timespec now;
    if (read_clock(CLOCK_REALTIME, &now, CALLER) != 0)
        return -1;
    *out = (struct timeb){.time = now.tv_sec, .millitm = (unsigned short)(now.tv_nsec / 1000000)};
    return 0;
}
