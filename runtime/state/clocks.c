#include "state/clocks.h"

#include <sys/resource.h>

#define SECOND INT64_C(1000000000)

static int64_t shifts[CLOCK_KINDS];

static int64_t read_clock(clockid_t id) {
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

void clocks_save(struct clock_readings *saved) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    *saved = (struct clock_readings){
        {[CLOCK_WALL] = read_clock(CLOCK_REALTIME),
         [CLOCK_STEADY] = read_clock(CLOCK_MONOTONIC),
         [CLOCK_CPU] = read_clock(CLOCK_PROCESS_CPUTIME_ID),
         [CLOCK_USER] = used.ru_utime.tv_sec * SECOND + used.ru_utime.tv_usec * 1000,
         [CLOCK_SYSTEM] = used.ru_stime.tv_sec * SECOND + used.ru_stime.tv_usec * 1000},
        shifts[CLOCK_WALL]};
    for (int kind = 0; kind < CLOCK_KINDS; kind++)
        saved->nanoseconds[kind] += shifts[kind];
}

void clocks_restore(const struct clock_readings *saved) {
    struct clock_readings now;
    shifts[CLOCK_WALL] = saved->wall_shift;
    clocks_save(&now);
    int64_t passed[CLOCK_KINDS];
    for (int kind = 0; kind < CLOCK_KINDS; kind++) {
        passed[kind] = now.nanoseconds[kind] - saved->nanoseconds[kind];
        if (passed[kind] < 0 && kind != CLOCK_STEADY) {
            shifts[kind] -= passed[kind];
            passed[kind] = 0;
        }
    }
    // Nor may it leap ahead, or the program would think that its time is up.
    if (passed[CLOCK_STEADY] < 0 || passed[CLOCK_STEADY] > passed[CLOCK_WALL] + SECOND / 10)
        shifts[CLOCK_STEADY] += passed[CLOCK_WALL] - passed[CLOCK_STEADY];
}

void clocks_skip_to_now(struct clock_readings *saved) {
    saved->wall_shift = saved->nanoseconds[CLOCK_WALL] - read_clock(CLOCK_REALTIME);
}

int64_t clocks_shift(enum clock_kind kind) {
    return shifts[kind];
}

void clocks_advance(enum clock_kind kind, int64_t nanoseconds) {
    shifts[kind] += nanoseconds;
}

int64_t clocks_shift_of(clockid_t id) {
    switch (id) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
        return shifts[CLOCK_WALL];
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID:
        return shifts[CLOCK_CPU];
    default:
        return id < 0 ? 0 : shifts[CLOCK_STEADY];
    }
}

struct timespec clocks_add(struct timespec time, int64_t nanoseconds) {
    time.tv_sec += nanoseconds / SECOND;
    time.tv_nsec += nanoseconds % SECOND;
    int carry = (time.tv_nsec >= SECOND) - (time.tv_nsec < 0);
    return (struct timespec){time.tv_sec + carry, time.tv_nsec - carry * SECOND};
}
