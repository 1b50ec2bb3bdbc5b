// System calls that Resil can neither see nor undo.
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline long raw_call(long number, long a, long b, long c, long d) {
#if defined(__x86_64__)
    __asm__ volatile("mov %4, %%r10; syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(d)
                     : "rcx", "r10", "r11", "memory");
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

static inline void raw_append(const char *path, const char *bytes, long count) {
    long file = raw_call(SYS_openat, AT_FDCWD, (long)path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    raw_call(SYS_write, file, (long)bytes, count, 0);
    raw_call(SYS_close, file, 0, 0, 0);
}

// Makes the marker, a directory, and returns whether it was absent.
static inline int raw_is_first_to_mark(const char *marker) {
    return raw_call(SYS_mkdirat, AT_FDCWD, (long)marker, 0755, 0) == 0;
}

static inline void raw_die(void) {
    raw_call(SYS_kill, raw_call(SYS_getpid, 0, 0, 0, 0), SIGKILL, 0, 0);
}

static inline int raw_exists(const char *path) {
    return raw_call(SYS_faccessat, AT_FDCWD, (long)path, F_OK, 0) == 0;
}

// Counts in the offset of a descriptor, where no checkpoint looks.
static inline long raw_count(void) {
    enum { COUNTER = 900 };
    if (raw_call(SYS_lseek, COUNTER, 0, SEEK_CUR, 0) < 0)
        raw_call(SYS_dup3, raw_call(SYS_memfd_create, (long)"count", 0, 0, 0), COUNTER, 0, 0);
    return raw_call(SYS_lseek, COUNTER, 1, SEEK_CUR, 0);
}
