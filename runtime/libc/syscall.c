// System calls that are made by number. The C++ library waits for futures and atomics so.
#include "base/report.h"
#include "files/children.h"
#include "job/callers.h"
#include "libc/file_calls.h"
#include "process/deadline.h"
#include "process/workers.h"

#include <linux/futex.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { ARGUMENTS = 6, FUTEX_OPERATION = 1, FUTEX_DEADLINE = 3 };

typedef long any_function(long, long, long, long, long, long);

static int access_at(int directory, const char *path, int mode) {
    int (*volatile function)(int, const char *, int, int) = faccessat;
    return function(directory, path, mode, 0);
}

// A call that has a function of the same meaning goes there, and one with none leaves no state.
static const struct route {
    long number;
    void (*function)(void);
    bool returns_long;
} routes[] = {
#define AS_INT(name, function) {SYS_##name, (void (*)(void))(function), false}
#define AS_LONG(name, function) {SYS_##name, (void (*)(void))(function), true}
#define PASSES(name) {SYS_##name, NULL, true}
    PASSES(futex),
    PASSES(gettid),
    PASSES(getpid),
    PASSES(getppid),
    PASSES(getuid),
    PASSES(geteuid),
    PASSES(getcpu),
    PASSES(sched_yield),
    PASSES(sched_getaffinity),
    PASSES(sched_setaffinity),
    PASSES(sched_getattr),
    PASSES(sched_setattr),
    PASSES(get_mempolicy),
    PASSES(set_mempolicy),
    PASSES(mbind),
    PASSES(move_pages),
    PASSES(migrate_pages),
    PASSES(madvise),
    PASSES(mlock),
    PASSES(mlock2),
    PASSES(munlock),
    PASSES(membarrier),
    PASSES(rseq),
    PASSES(prctl),
    PASSES(perf_event_open),
    PASSES(ioprio_get),
    PASSES(ioprio_set),
    PASSES(clock_getres),
    PASSES(nanosleep),
    PASSES(clock_nanosleep),
    PASSES(sysinfo),
    PASSES(uname),
    PASSES(capget),
    PASSES(rt_sigprocmask),
    PASSES(tgkill),
    PASSES(fsync),
    PASSES(fdatasync),
    PASSES(exit),
    PASSES(exit_group),
    AS_LONG(mmap, mmap),
    AS_LONG(mremap, mremap),
    AS_INT(munmap, munmap),
    AS_INT(mprotect, mprotect),
    AS_INT(openat, openat),
    AS_INT(close, close),
    AS_INT(close_range, close_range),
    AS_INT(dup, dup),
    AS_INT(dup3, dup3),
    AS_INT(fcntl, fcntl),
    AS_INT(pipe2, pipe2),
    AS_INT(memfd_create, memfd_create),
    AS_LONG(read, read),
    AS_LONG(pread64, pread),
    AS_LONG(readv, readv),
    AS_LONG(write, write),
    AS_LONG(pwrite64, pwrite),
    AS_LONG(writev, writev),
    AS_LONG(lseek, lseek),
    AS_LONG(sendfile, sendfile),
    AS_LONG(copy_file_range, copy_file_range),
    AS_INT(truncate, truncate),
    AS_INT(ftruncate, ftruncate),
    AS_INT(fallocate, fallocate),
    AS_INT(mkdirat, mkdirat),
    AS_INT(unlinkat, unlinkat),
    AS_INT(linkat, linkat),
    AS_INT(symlinkat, symlinkat),
    AS_INT(renameat2, renameat2),
    AS_INT(newfstatat, fstatat),
    AS_INT(fstat, fstat),
    AS_INT(statx, statx),
    AS_LONG(readlinkat, readlinkat),
    AS_INT(chdir, chdir),
    AS_INT(faccessat, access_at),
    AS_INT(faccessat2, faccessat),
    AS_LONG(getrandom, getrandom),
    AS_INT(clock_gettime, clock_gettime),
    AS_INT(gettimeofday, gettimeofday),
    AS_INT(getrusage, getrusage),
    AS_LONG(times, times),
#ifdef SYS_open
    PASSES(arch_prctl),
    AS_INT(open, open),
    AS_INT(creat, creat),
    AS_INT(dup2, dup2),
    AS_INT(pipe, pipe),
    AS_INT(mkdir, mkdir),
    AS_INT(rmdir, rmdir),
    AS_INT(unlink, unlink),
    AS_INT(rename, rename),
    AS_INT(renameat, renameat),
    AS_INT(link, link),
    AS_INT(symlink, symlink),
    AS_INT(stat, stat),
    AS_INT(lstat, lstat),
    AS_INT(access, access),
    AS_LONG(readlink, readlink),
#endif
};

static const struct route *find_route(long number, const void *caller) {
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (routes[i].number == number)
            return &routes[i];
    if (job_can_act() && !job_has_finished() && !foreign_is_trusted("syscall"))
        report_fatal(
            "%s makes system call %ld by its number, and Resil cannot tell what state that leaves; "
            "call the C library's function, or run with --trust syscall if no result depends on it",
            caller_module(caller)->name, number);
    return NULL;
}

struct futex_call {
    const long *arguments;
    const void *caller;
};

static long await_futex(const struct wait *wait) {
    const struct futex_call *call = wait->details;
    const long *arguments = call->arguments;
    const struct timespec *deadline = (const struct timespec *)arguments[FUTEX_DEADLINE];
    struct timespec until;
    int operation = (int)arguments[FUTEX_OPERATION];
    if (deadline && (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET) {
        until = deadline_on_system_clock(operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME
                                                                          : CLOCK_MONOTONIC,
                                         deadline, call->caller);
        deadline = &until;
    }
    return NEXT(syscall)(SYS_futex, arguments[0], operation, arguments[2], deadline, arguments[4],
                         arguments[5]);
}

RESIL_EXPORT long syscall(long number, ...) {
    long arguments[ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < ARGUMENTS; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    int command = (int)arguments[FUTEX_OPERATION] & FUTEX_CMD_MASK;
    if (number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET))
        return workers_wait(&(struct wait){.kind = WAIT_FUTEX,
                                           .call = await_futex,
                                           .details = &(struct futex_call){arguments, CALLER},
                                           .is_timed = arguments[FUTEX_DEADLINE]});
    if (number == SYS_tgkill && arguments[0] == children_own_shown_pid && !context.runtime_depth)
        arguments[0] = NEXT(getpid)();
    const struct route *route =
        number != SYS_futex && acts_for_program(CALLER) ? find_route(number, CALLER) : NULL;
    if (!route || !route->function)
        return NEXT(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3],
                             arguments[4], arguments[5]);
    // Through a pointer, so that it passes for a call of the program's.
    long result = ((any_function *)route->function)(arguments[0], arguments[1], arguments[2],
                                                    arguments[3], arguments[4], arguments[5]);
    return route->returns_long ? result : (int)result;
}
