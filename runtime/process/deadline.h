// The program's deadlines are on its own clocks, which a recovery shifts.
#ifndef RESIL_PROCESS_DEADLINE_H
#define RESIL_PROCESS_DEADLINE_H

#include <time.h>

// The same moment on the system's clock. A deadline that `caller` did not take from the program's
// clocks, or that is not valid, stays as it is.
struct timespec deadline_on_system_clock(clockid_t id, const struct timespec *deadline,
                                         const void *caller);

#endif
