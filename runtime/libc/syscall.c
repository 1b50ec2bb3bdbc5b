// System calls that are made by number. The C++ library waits for futures and atomics so.
#include "base/context.h"
#include "libc/time.h"

#include <linux/futex.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ARGUMENTS = 6, FUTEX_OPERATION = 1, FUTEX_DEADLINE = 3 };

RESIL_EXPORT long syscall(long number, ...) {
    long arguments[ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < ARGUMENTS; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    struct timespec until;
    int operation = (int)arguments[FUTEX_OPERATION];
    if (number == SYS_futex && (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET &&
        arguments[FUTEX_DEADLINE]) {
        until = deadline_on_system_clock(
            operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
            (const struct timespec *)arguments[FUTEX_DEADLINE], CALLER);
        arguments[FUTEX_DEADLINE] = (long)&until;
    }
    return NEXT(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3],
                         arguments[4], arguments[5]);
}
