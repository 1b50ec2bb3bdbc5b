#include "state/ticks.h"

#include "base/context.h"
#include "state/clocks.h"
#include "state/globals.h"

enum { TICK_NANOSECONDS = 1000000, CALENDAR_START = 1700000000 };

bool ticks_are_on;

static _Atomic int64_t ticks;

void ticks_start(void) {
    ticks_are_on = true;
    GLOBALS_ADD_OWN("the clock that repeats", ticks);
}

static struct timespec shown(clockid_t id) {
    bool is_calendar = id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI;
    return clocks_add((struct timespec){.tv_sec = is_calendar ? CALENDAR_START : 0},
                      ticks * TICK_NANOSECONDS);
}

struct timespec ticks_read(clockid_t id) {
    if (context.main_thread)
        ticks++;
    return shown(id);
}

double ticks_read_seconds(void) {
    struct timespec now = ticks_read(CLOCK_MONOTONIC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int64_t ticks_shift(clockid_t id) {
    struct timespec own = shown(id), real;
    NEXT(clock_gettime)(id, &real);
    return (own.tv_sec - real.tv_sec) * INT64_C(1000000000) + own.tv_nsec - real.tv_nsec;
}
