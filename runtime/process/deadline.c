#include "process/deadline.h"

#include "job/callers.h"
#include "state/clocks.h"
#include "state/ticks.h"

struct timespec deadline_on_system_clock(clockid_t id, const struct timespec *deadline,
                                         const void *caller) {
    if (deadline->tv_sec < 0 || deadline->tv_sec > INT64_MAX / 2 ||
        (unsigned long)deadline->tv_nsec >= 1000000000)
        return *deadline;
    int64_t shift = ticks_are_on ? ticks_shift(id) : clocks_shift_of(id);
    if (!shift || !reads_clock_for_program(caller))
        return *deadline;
    struct timespec until = clocks_add(*deadline, -shift);
    // The kernel refuses a negative time, and zero would stop a timer.
    return until.tv_sec < 0 ? (struct timespec){.tv_nsec = 1} : until;
}
