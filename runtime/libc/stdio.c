// Opening and closing streams. stdio_hooks.c sees what they read and write.
#include "files/cookies.h"
#include "files/streams.h"
#include "job/callers.h"
#include "libc/opening.h"
#include "state/files.h"
#include "state/slots.h"

#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

static bool has_letter(const char *mode, char letter) {
    return memchr(mode, letter, strcspn(mode, ","));
}

static int flags_of(const char *mode) {
    int access = has_letter(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    return access |
           (*mode == 'w'   ? O_CREAT | O_TRUNC
            : *mode == 'a' ? O_CREAT | O_APPEND
                           : 0) |
           (has_letter(mode, 'x') ? O_EXCL : 0) | (has_letter(mode, 'e') ? O_CLOEXEC : 0);
}

struct mode {
    char text[64];
};

// With `m`, stdio would map the file and go past its table of functions.
static struct mode mode_for(const struct open_plan *plan, const char *mode) {
    struct mode own = {""};
    size_t letters = strcspn(mode, ",");
    for (size_t i = 0, used = 0; mode[i] && used < sizeof own.text - 1; i++)
        if (i >= letters || (mode[i] != 'm' && (mode[i] != 'x' || (plan->flags & O_EXCL))))
            own.text[used++] = mode[i];
    return own;
}

static FILE *note_system_stream(FILE *stream) {
    if (stream)
        stream->_fileno = descriptors_note_system(stream->_fileno);
    return stream;
}

// What the C library allocates for the program's streams is no concern of the audit.
static FILE *open_planned(struct open_plan *plan, const char *mode, FILE *old) {
    IN_RUNTIME;
    struct mode own = mode_for(plan, mode);
    PLACING(old ? SLOT_NONE : SLOT_OF_STREAM, 0);
    FILE *stream =
        old ? NEXT(freopen)(plan->path, own.text, old) : NEXT(fopen)(plan->path, own.text);
    slots_request.kind = SLOT_NONE;
    opening_conclude(plan, stream ? stream->_fileno : -1);
    return stream;
}

RESIL_EXPORT FILE *fopen(const char *path, const char *mode) {
    struct open_plan plan;
    int flags = flags_of(mode);
    enum open_verdict verdict = opening_prepare(
        &plan, file_call_begin(CALLER, opening_effect(flags)), AT_FDCWD, path, flags);
    if (verdict != OPEN_FOR_PROGRAM)
        return verdict == OPEN_FAILS ? NULL : note_system_stream(NEXT(fopen)(path, mode));
    FILE *stream = open_planned(&plan, mode, NULL);
    if (stream && stream->_fileno <= STDERR_FILENO)
        descriptors_show(stream->_fileno);
    if (stream)
        file_streams_add((struct stream){.file = stream});
    return stream;
}
ALSO_NAMED(fopen64, fopen);

static bool is_standard(const FILE *stream) {
    return file_streams_serial_of(stream) >= STANDARD_SERIAL(STDERR_FILENO);
}

// It stays a stream, so that a rollback can open it again.
static int close_in_place(FILE *stream) {
    int result = fflush(stream);
    __fpurge(stream);
    result |= close(stream->_fileno);
    stream->_fileno = -1;
    return result ? EOF : 0;
}

RESIL_EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream) {
    int flags = flags_of(mode), fd = stream->_fileno;
    const struct module *caller = file_call_begin(CALLER, opening_effect(flags));
    struct descriptor old = descriptors_get(fd);
    if (!caller || !file_streams_serial_of(stream))
        return NEXT(freopen)(path, mode, stream);
    fflush(stream);
    struct descriptor_link link = files_link_to(fd);
    char *name =
        !path && old.opening && old.opening->stands_for ? old.opening->stands_for : link.text;
    char *copy = path ? NULL : strdupa(name);
    struct open_plan plan;
    bool may_open = opening_prepare(&plan, &modules_the_program, AT_FDCWD, path ? path : copy,
                                    flags) == OPEN_FOR_PROGRAM;
    int error = errno;
    if (!may_open) {
        close_in_place(stream);
        errno = error;
        return NULL;
    }
    if (fd < 0)
        stream->_fileno = descriptors_note_system(NEXT(open)("/dev/null", O_RDONLY));
    FILE *opened = open_planned(&plan, mode, stream);
    if (!opened)
        descriptors_forget(fd);
    else if (old.is_shown)
        descriptors_attach(fd, descriptors_find(fd), true);
    return opened;
}
ALSO_NAMED(freopen64, freopen);

FILE *program_fdopen(int fd, const char *mode, pid_t child) {
    IN_RUNTIME;
    struct open_plan none = {.flags = 0};
    PLACING(SLOT_OF_STREAM, 0);
    FILE *stream = NEXT(fdopen)(fd, mode_for(&none, mode).text);
    struct opening *opening = descriptors_find(fd);
    if (stream && *mode == 'a')
        opening->flags |= O_APPEND;
    if (stream)
        file_streams_add((struct stream){.file = stream, .child = child});
    return stream;
}

RESIL_EXPORT FILE *fdopen(int fd, const char *mode) {
    return descriptors_find(fd) ? program_fdopen(fd, mode, 0) : NEXT(fdopen)(fd, mode);
}

RESIL_EXPORT int fclose(FILE *stream) {
    if (stream == stdin || stream == stdout || stream == stderr)
        if (is_standard(stream))
            return close_in_place(stream);
    pid_t child = file_streams_remove(stream).child;
    int result = NEXT(fclose)(stream);
    return child ? program_await_child(child) : result;
}
ALSO_NAMED(pclose, fclose);

// The C++ library asks at each read and write, and keeps the number to itself.
RESIL_EXPORT int fileno(FILE *stream) {
    struct descriptor entry = descriptors_get(stream->_fileno);
    if (entry.opening && !entry.is_shown && !context.runtime_depth) {
        const struct module *caller = caller_module(CALLER);
        if (!caller || (caller->class != MODULE_CXX && caller->class != MODULE_SYSTEM))
            stream->_fileno = descriptors_show(stream->_fileno);
    }
    return NEXT(fileno)(stream);
}
ALSO_NAMED(fileno_unlocked, fileno);

RESIL_EXPORT FILE *tmpfile(void) {
    if (!file_call_begin(CALLER, LOOKS))
        return note_system_stream(NEXT(tmpfile)());
    IN_RUNTIME;
    PLACING(SLOT_OF_STREAM, 0);
    FILE *stream = NEXT(tmpfile)();
    if (stream) {
        descriptors_adopt(stream->_fileno, O_RDWR)->is_nameless = true;
        file_streams_add((struct stream){.file = stream});
    }
    return stream;
}
ALSO_NAMED(tmpfile64, tmpfile);

static FILE *open_cookie(struct cookie given, const char *mode) {
    struct cookie *cookie = cookie_create(given);
    FILE *stream = cookie ? cookie_open(cookie, mode, 0) : NULL;
    if (stream)
        file_streams_add((struct stream){.file = stream, .cookie = cookie});
    else if (cookie)
        heap_free(cookie);
    return stream;
}

// Only code whose memory is saved can have what a stream keeps in the saved heap.
static bool keeps_streams(const void *caller) {
    return executable.has_units && called_by_program(caller);
}

RESIL_EXPORT FILE *fopencookie(void *argument, const char *mode, cookie_io_functions_t functions) {
    return keeps_streams(CALLER)
               ? open_cookie((struct cookie){argument, functions, .kind = COOKIE_OF_PROGRAM}, mode)
               : NEXT(fopencookie)(argument, mode, functions);
}

RESIL_EXPORT FILE *open_memstream(char **text, size_t *size) {
    return keeps_streams(CALLER)
               ? open_cookie(
                     (struct cookie){.text_out = text, .size_out = size, .kind = COOKIE_GROWING},
                     "w")
               : NEXT(open_memstream)(text, size);
}

RESIL_EXPORT FILE *fmemopen(void *given, size_t capacity, const char *mode) {
    if (!keeps_streams(CALLER))
        return NEXT(fmemopen)(given, capacity, mode);
    char *bytes = given ? given : heap_allocate_zeroed(capacity + 1);
    if (!bytes)
        return NULL;
    if (given && mode[0] == 'w' && mode[1] == '+' && capacity)
        *bytes = '\0';
    bool appends = *mode == 'a';
    size_t size = *mode == 'r' ? capacity : appends ? strnlen(bytes, capacity) : 0;
    return open_cookie((struct cookie){.bytes = bytes,
                                       .capacity = capacity,
                                       .size = size,
                                       .position = appends ? size : 0,
                                       .kind = COOKIE_FIXED,
                                       .appends = appends,
                                       .owns_bytes = !given},
                       mode);
}

RESIL_EXPORT FILE *open_wmemstream(wchar_t **text, size_t *size) {
    FILE *stream = NEXT(open_wmemstream)(text, size);
    if (stream && keeps_streams(CALLER))
        file_streams_add((struct stream){.file = stream, .is_unsaved = true});
    return stream;
}
