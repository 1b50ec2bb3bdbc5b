// The program's clocks. On a replacement they go on from the lost rank's, although processor time
// starts anew and another node's monotonic clock has another origin.
#ifndef RESIL_STATE_CLOCKS_H
#define RESIL_STATE_CLOCKS_H

#include <stdint.h>
#include <time.h>

enum clock_kind { CLOCK_WALL, CLOCK_STEADY, CLOCK_CPU, CLOCK_USER, CLOCK_SYSTEM, CLOCK_KINDS };

struct clock_readings {
    int64_t nanoseconds[CLOCK_KINDS];
    int64_t wall_shift;
};

void clocks_save(struct clock_readings *saved);
void clocks_restore(const struct clock_readings *saved);

// Changes the readings so that a restore leaves out the time from them until now.
void clocks_skip_to_now(struct clock_readings *saved);

// What the program sees of a clock, less what the system says, in nanoseconds.
int64_t clocks_shift(enum clock_kind kind);
int64_t clocks_shift_of(clockid_t id);
void clocks_advance(enum clock_kind kind, int64_t nanoseconds);

struct timespec clocks_add(struct timespec time, int64_t nanoseconds);

#endif
