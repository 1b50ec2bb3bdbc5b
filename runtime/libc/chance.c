// Identity and entropy: what differs between two runs of the same set-up.
#include "base/context.h"
#include "libc/answers.h"
#include "state/hidden.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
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
