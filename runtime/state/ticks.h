// A clock that repeats, for `resil verify`: each reading by the main thread advances it by a
// millisecond. It is part of the state, so a recovery changes no reading, and whatever then differs
// between two runs is not a timing.
#ifndef RESIL_STATE_TICKS_H
#define RESIL_STATE_TICKS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

extern bool ticks_are_on;

void ticks_start(void);
struct timespec ticks_read(clockid_t id);
double ticks_read_seconds(void);
// What it shows, less what the system's clock does, in nanoseconds.
int64_t ticks_shift(clockid_t id);

#endif
