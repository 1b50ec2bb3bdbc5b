#include "raw_calls.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>

static long raw_call(long number, long a, long b, long c, long d) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
#error "add this processor's system call"
#endif
}

void raw_append(const char *path, const char *bytes, long count) {
    long file = raw_call(SYS_openat, AT_FDCWD, (long)path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    raw_call(SYS_write, file, (long)bytes, count, 0);
    raw_call(SYS_close, file, 0, 0, 0);
}

int raw_is_first_to_mark(const char *marker) {
    return raw_call(SYS_mkdirat, AT_FDCWD, (long)marker, 0755, 0) == 0;
}

void raw_die(void) {
    raw_call(SYS_kill, raw_call(SYS_getpid, 0, 0, 0, 0), SIGKILL, 0, 0);
}
