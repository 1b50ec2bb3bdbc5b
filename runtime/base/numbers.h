// Conversions of numbers that the runtime and the tools share.
#ifndef RESIL_BASE_NUMBERS_H
#define RESIL_BASE_NUMBERS_H

#include <stdint.h>
#include <string.h>
#include <time.h>

static inline int64_t nanoseconds_of(struct timespec time) {
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

// The size tells its type.
static inline long double real_in(const char *bytes, size_t size) {
    union {
        float single;
        double twice;
        long double longest;
    } real = {0};
    memcpy(&real, bytes, size < sizeof real ? size : sizeof real);
    return size == sizeof(float) ? real.single : size == sizeof(double) ? real.twice : real.longest;
}

#endif
