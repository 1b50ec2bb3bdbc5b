// Identity and entropy: what differs between two runs of the same set-up.
#include "base/context.h"
#include "replay/answers.h"
#include "state/hidden.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

// The function's value goes through the log, and so do the `size` bytes that it writes to `out`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define LOGGED(type, name, parameters, arguments, out, size)                                       \
    RESIL_EXPORT type name parameters {                                                            \
        type value = NEXT(name) arguments;                                                         \
        void *written = (out);                                                                     \
        answer_pass(CALLER, #name, &value, sizeof value);                                          \
        if (written)                                                                               \
            answer_pass(CALLER, #name, written, (size));                                           \
        return value;                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

LOGGED(int, gethostname, (char *name, size_t size), (memset(name, 0, size), size), name, size)
LOGGED(int, uname, (struct utsname * names), (names), names, sizeof *names)
LOGGED(ssize_t, getrandom, (void *bytes, size_t size, unsigned flags), (bytes, size, flags), bytes,
       size)
LOGGED(int, getentropy, (void *bytes, size_t size), (bytes, size), bytes, size)
LOGGED(pid_t, getppid, (void), (), NULL, 0)
LOGGED(pid_t, gettid, (void), (), NULL, 0)
LOGGED(pid_t, getpgrp, (void), (), NULL, 0)
LOGGED(long, gethostid, (void), (), NULL, 0)
LOGGED(int, sched_getcpu, (void), (), NULL, 0)
LOGGED(int, sysinfo, (struct sysinfo * facts), (facts), facts, sizeof *facts)
LOGGED(long, get_avphys_pages, (void), (), NULL, 0)
LOGGED(int, getloadavg, (double loads[], int count), (loads, count), loads,
       value > 0 ? (size_t)value * sizeof *loads : 0)

RESIL_EXPORT int getcpu(unsigned *processor, unsigned *node) {
    unsigned place[2] = {0};
    int result = NEXT(getcpu)(&place[0], &place[1]);
    answer_pass(CALLER, __func__, place, sizeof place);
    if (processor)
        *processor = place[0];
    if (node)
        *node = place[1];
    return result;
}

#if __GLIBC_PREREQ(2, 36)
LOGGED(uint32_t, arc4random, (void), (), NULL, 0)
LOGGED(uint32_t, arc4random_uniform, (uint32_t limit), (limit), NULL, 0)

RESIL_EXPORT void arc4random_buf(void *bytes, size_t size) {
    NEXT(arc4random_buf)(bytes, size);
    answer_pass(CALLER, __func__, bytes, size);
}
#endif

// What -D_FORTIFY_SOURCE makes of gethostname.
RESIL_EXPORT int __gethostname_chk(char *name, size_t size, size_t room) {
    int value = NEXT(__gethostname_chk)(memset(name, 0, size < room ? size : room), size, room);
    answer_pass(CALLER, "gethostname", &value, sizeof value);
    answer_pass(CALLER, "gethostname", name, size);
    return value;
}

// std::random_device::_M_getval, which may ask the processor rather than the system.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
LOGGED(unsigned, _ZNSt13random_device9_M_getvalEv, (void *device), (device), NULL, 0)

RESIL_EXPORT void lcong48(unsigned short parameters[7]) {
    hidden_note_lcong48(parameters);
    NEXT(lcong48)(parameters);
}

// Both put the usual multiplier back.
RESIL_EXPORT void srand48(long seed) {
    hidden_note_lcong48((unsigned short[7]){0});
    NEXT(srand48)(seed);
}

RESIL_EXPORT unsigned short *seed48(unsigned short seed[3]) {
    if (!context.runtime_depth)
        hidden_note_lcong48((unsigned short[7]){0});
    return NEXT(seed48)(seed);
}
