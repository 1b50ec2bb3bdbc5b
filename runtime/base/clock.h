#ifndef RESIL_BASE_CLOCK_H
#define RESIL_BASE_CLOCK_H

#include <time.h>

// Seconds on a clock that never goes back.
static inline double clock_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

#endif
