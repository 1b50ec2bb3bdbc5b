// Making, duplicating and closing descriptors.
#undef _FORTIFY_SOURCE

#include "files/pipes.h"
#include "job/callers.h"
#include "libc/opening.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static int open_for(const struct module *caller, int directory, const char *path, int flags,
                    mode_t mode) {
    struct open_plan plan;
    enum open_verdict verdict = opening_prepare(&plan, caller, directory, path, flags);
    if (verdict != OPEN_FOR_PROGRAM)
        return verdict == OPEN_FAILS
                   ? -1
                   : descriptors_note_system(NEXT(openat)(directory, path, flags, mode));
    int fd = NEXT(openat)(plan.directory, plan.path, plan.flags, mode);
    opening_conclude(&plan, fd);
    return plan.same_as ? descriptors_show(fd) : descriptors_show_opened(fd);
}

int program_open(int directory, const char *path, int flags, mode_t mode) {
    file_call_prepare(opening_effect(flags));
    return open_for(&modules_the_program, directory, path, flags, mode);
}

#define OPEN(directory, path, flags, mode)                                                         \
    open_for(file_call_begin(CALLER, opening_effect(flags)), directory, path, flags, mode)

#define MODE_AFTER(flags)                                                                          \
    (__extension__({                                                                               \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode =                                                                              \
            ((flags) & O_CREAT) || ((flags) & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;  \
        va_end(rest);                                                                              \
        mode;                                                                                      \
    }))

RESIL_EXPORT int open(const char *path, int flags, ...) {
    return OPEN(AT_FDCWD, path, flags, MODE_AFTER(flags));
}
ALSO_NAMED(open64, open);
ALSO_NAMED(__open_2, open);
ALSO_NAMED(__open64_2, open);

RESIL_EXPORT int openat(int directory, const char *path, int flags, ...) {
    return OPEN(directory, path, flags, MODE_AFTER(flags));
}
ALSO_NAMED(openat64, openat);
ALSO_NAMED(__openat_2, openat);
ALSO_NAMED(__openat64_2, openat);

RESIL_EXPORT int creat(const char *path, mode_t mode) {
    return OPEN(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
ALSO_NAMED(creat64, creat);

RESIL_EXPORT int shm_open(const char *name, int flags, mode_t mode) {
    const struct module *caller = file_call_begin(CALLER, opening_effect(flags));
    if (!caller)
        return descriptors_note_system(NEXT(shm_open)(name, flags, mode));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/dev/shm/%s", name + strspn(name, "/"));
    return open_for(caller, AT_FDCWD, path, flags | O_NOFOLLOW | O_CLOEXEC, mode);
}

static int note_new(bool is_programs, int fd, int flags) {
    if (!is_programs || fd < 0)
        return descriptors_note_system(fd);
    IN_RUNTIME;
    descriptors_adopt(fd, flags)->is_nameless = true;
    return descriptors_show(fd);
}

RESIL_EXPORT int memfd_create(const char *name, unsigned flags) {
    bool is_programs = file_call_begin(CALLER, LOOKS);
    return note_new(is_programs, NEXT(memfd_create)(name, flags),
                    O_RDWR | (flags & MFD_CLOEXEC ? O_CLOEXEC : 0));
}

// One that is closed again before the next checkpoint does no harm.
RESIL_EXPORT int socket(int domain, int type, int protocol) {
    bool is_programs = acts_for_program(CALLER);
    return note_new(is_programs, NEXT(socket)(domain, type, protocol),
                    O_RDWR | (type & SOCK_CLOEXEC));
}

RESIL_EXPORT int socketpair(int domain, int type, int protocol, int ends[2]) {
    bool is_programs = acts_for_program(CALLER);
    if (NEXT(socketpair)(domain, type, protocol, ends) != 0)
        return -1;
    for (int i = 0; i < 2; i++)
        ends[i] = note_new(is_programs, ends[i], O_RDWR);
    return 0;
}

int program_pipe(int ends[2], int flags) {
    IN_RUNTIME;
    if (NEXT(pipe2)(ends, flags) != 0)
        return -1;
    struct pipe *pipe = pipe_create(ends[READ_END], ++descriptors_serial);
    pipe_hold(pipe);
    for (enum pipe_end end = READ_END; end <= WRITE_END; end++) {
        struct opening *opening =
            descriptors_adopt(ends[end], flags | (end == READ_END ? O_RDONLY : O_WRONLY));
        opening->kind = OPENING_PIPE;
        opening->pipe = pipe;
        opening->key = hash_mix(hash_text("pipe"), 0);
    }
    return 0;
}

static int make_pipe(const void *caller, int ends[2], int flags) {
    bool is_programs = acts_for_program(caller);
    if ((is_programs ? program_pipe(ends, flags) : NEXT(pipe2)(ends, flags)) != 0)
        return -1;
    for (enum pipe_end end = READ_END; end <= WRITE_END; end++)
        ends[end] = is_programs ? descriptors_show(ends[end]) : descriptors_note_system(ends[end]);
    return 0;
}

RESIL_EXPORT int pipe(int ends[2]) {
    return make_pipe(CALLER, ends, 0);
}

RESIL_EXPORT int pipe2(int ends[2], int flags) {
    return make_pipe(CALLER, ends, flags);
}

// A copy that MPI or Resil makes for itself is theirs.
static int note_copy(const void *caller, int fd, int copy, bool has_fixed_number) {
    struct opening *opening = descriptors_find(fd);
    if (copy < 0 || copy == fd)
        return copy;
    if (!has_fixed_number && !(opening && acts_for_program(caller)))
        return descriptors_note_system(copy);
    IN_RUNTIME;
    if (opening)
        descriptors_attach(copy, opening, has_fixed_number);
    else if (descriptors_find(copy))
        descriptors_attach(copy, descriptors_adopt(copy, NEXT(fcntl)(copy, F_GETFL)), true);
    return descriptors_show(copy);
}

RESIL_EXPORT int dup(int fd) {
    return note_copy(CALLER, fd, NEXT(dup)(fd), false);
}

RESIL_EXPORT int dup2(int fd, int number) {
    return note_copy(CALLER, fd, NEXT(dup2)(fd, number), true);
}

RESIL_EXPORT int dup3(int fd, int number, int flags) {
    return note_copy(CALLER, fd, NEXT(dup3)(fd, number, flags), true);
}

RESIL_EXPORT int fcntl(int fd, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    int result = NEXT(fcntl)(fd, command, argument);
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return note_copy(CALLER, fd, result, false);
    struct opening *opening = command == F_SETFL && result == 0 ? descriptors_find(fd) : NULL;
    if (opening) {
        opening->flags = (opening->flags & ~O_APPEND) | ((int)(intptr_t)argument & O_APPEND);
        opening->generation = 0;
    }
    return result;
}
ALSO_NAMED(fcntl64, fcntl);

RESIL_EXPORT int close(int fd) {
    descriptors_forget(fd);
    return NEXT(close)(fd);
}

// Those of MPI and Resil stay.
static int close_between(const void *caller, unsigned first, unsigned last, int flags) {
    if ((flags & CLOSE_RANGE_CLOEXEC) || first > last || !acts_for_program(caller))
        return NEXT(close_range)(first, last, flags);
    EACH_DESCRIPTOR(fd, opening)
        if ((unsigned)fd >= first && (unsigned)fd <= last)
            close(fd);
    return 0;
}

RESIL_EXPORT int close_range(unsigned first, unsigned last, int flags) {
    return close_between(CALLER, first, last, flags);
}

RESIL_EXPORT void closefrom(int first) {
    if (acts_for_program(CALLER))
        close_between(CALLER, (unsigned)first, UINT_MAX, 0);
    else
        NEXT(closefrom)(first);
}
