// Reading, writing and seeking. The descriptor decides whether a call is the program's, since stdio
// may flush a stream from anywhere.
#undef _FORTIFY_SOURCE

#include "files/children.h"
#include "files/input.h"
#include "files/inputs.h"
#include "files/pipes.h"
#include "files/saved_files.h"
#include "files/undo.h"
#include "files/write_guard.h"
#include "libc/polls.h"
#include "libc/set_up_reads.h"
#include "replay/answers.h"
#include "state/files.h"
#include "store/journal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

_Static_assert(sizeof(off_t) == sizeof(off64_t), "the functions with 64 must be the same");

static bool is_input(const struct opening *opening) {
    return opening->kind == OPENING_STANDARD && opening->origin == STDIN_FILENO;
}

// Whether its bytes must pass through program_read.
static bool is_read_by_resil(const struct opening *opening) {
    return opening && (is_input(opening) || opening->pipe || opening->is_entropy ||
                       set_up_reads_concern(opening));
}

void program_note_unseen_read(int fd, off_t offset, size_t size, size_t limit) {
    struct input *input = descriptors_input(fd, descriptors_find(fd));
    if (input && size)
        inputs_note_read(input,
                         (uint64_t)(offset == AT_POSITION ? NEXT(lseek)(fd, 0, SEEK_CUR) : offset),
                         NULL, size, limit);
}

ssize_t program_read(int fd, void *bytes, size_t size, off_t offset) {
    struct opening *opening = descriptors_find(fd);
    if (opening && is_input(opening) && offset == AT_POSITION)
        return input_read(bytes, size);
    ssize_t got = opening && set_up_reads_concern(opening)
                      ? set_up_read(fd, opening, bytes, size, offset)
                  : offset == AT_POSITION ? NEXT(read)(fd, bytes, size)
                                          : NEXT(pread)(fd, bytes, size, offset);
    struct input *input = got >= 0 && size ? descriptors_input(fd, opening) : NULL;
    if (input)
        inputs_note_read(
            input, (uint64_t)(offset == AT_POSITION ? NEXT(lseek)(fd, 0, SEEK_CUR) - got : offset),
            opening->reading.is_from_log ? NULL : bytes, (uint64_t)got, INPUT_REREAD_LIMIT);
    if (got > 0 && opening && opening->pipe)
        pipe_note_read(opening->pipe, bytes, (size_t)got);
    if (got > 0 && opening && opening->is_entropy)
        answer_pass_as_choice(NULL, "entropy", bytes, (size_t)got);
    return got;
}

// Returns the offset of the write, unless it appends.
static off_t note_write(int fd, struct opening *opening, size_t size, off_t offset) {
    IN_RUNTIME;
    bool appends = opening->flags & O_APPEND;
    off_t at = appends ? 0 : offset == AT_POSITION ? lseek(fd, 0, SEEK_CUR) : offset;
    uint64_t generation = undo_generation;
    if (opening->generation != generation || (!appends && (uint64_t)at < opening->free_from)) {
        int error = errno;
        struct stat file;
        char *name = undo_is_active() && fstat(fd, &file) == 0
                         ? files_name_behind(files_link_to(fd).text)
                         : NULL;
        opening->free_from =
            name ? undo_note_bytes(name, (uint64_t)at, appends || at >= file.st_size ? 0 : size)
                 : 0;
        opening->claims = undo_take_claims();
        claims_describe_opening(opening->claims, opening->flags);
        opening->generation = generation;
        opening->is_past_notes = false;
        free(name);
        errno = error;
    }
    if (appends || offset == AT_POSITION)
        opening->is_past_notes = appends || (uint64_t)at >= opening->free_from;
    return at;
}

// Moves on as the write would have.
static void skip_write(int fd, const struct opening *opening, size_t size, off_t offset) {
    bool appends = opening->flags & O_APPEND;
    off_t end = offset == AT_POSITION ? NEXT(lseek)(fd, (off_t)size, appends ? SEEK_END : SEEK_CUR)
                                      : offset + (off_t)size;
    struct stat file;
    if (opening->stands_for && NEXT(fstat)(fd, &file) == 0 && (appends || end > file.st_size))
        stand_in_resize(fd, appends ? file.st_size + (off_t)size : end);
}

static bool is_held_back(const struct opening *opening) {
    if (!file_calls_are_held_back() || opening->kind == OPENING_STANDARD || opening->is_nameless ||
        (opening->flags & O_ACCMODE) == O_RDONLY)
        return false;
    if (opening->pipe)
        return opening->pipe->is_shared && !children_are_running();
    return !opening->stands_for ||
           !(opening->holds_contents || (opening->flags & O_ACCMODE) == O_RDWR);
}

// Returns whether the write is to be made. If so, after_write must follow.
static bool before_write(int fd, struct opening *opening, size_t size, off_t offset) {
    if (!opening || !size)
        return true;
    bool is_file =
        opening->kind == OPENING_FILE && S_ISREG(opening->status.st_mode) && !opening->is_nameless;
    if (is_file && !context.runtime_depth)
        file_call_prepare(CHANGES);
    else if (is_file)
        guard_write();
    opening->reading.has_written = true;
    if (is_held_back(opening)) {
        skip_write(fd, opening, size, offset);
        return false;
    }
    off_t at = offset == AT_POSITION ? opening->write_position : offset;
    bool is_free = opening->generation == undo_generation &&
                   (offset == AT_POSITION || (opening->flags & O_APPEND)
                        ? opening->is_past_notes
                        : (uint64_t)offset >= opening->free_from);
    if (!is_free && opening->kind == OPENING_FILE && S_ISREG(opening->status.st_mode) &&
        !opening->stands_for && (opening->flags & O_ACCMODE) != O_RDONLY)
        at = note_write(fd, opening, size, offset);
    else if (!is_free)
        opening->claims = (struct claims){0};
    if (offset == AT_POSITION)
        opening->write_position = at + (off_t)size;
    claims_begin_write(opening->claims, opening->flags & O_APPEND ? AT_END : at, size);
    return true;
}

// `bytes` may be null.
static ssize_t after_write(const struct opening *opening, const void *bytes, size_t size,
                           ssize_t done) {
    if (opening && size)
        claims_end_write(opening->claims, bytes, size, done);
    if (done > 0 && bytes && opening && opening->pipe && job_can_act())
        pipe_note_write(opening->pipe, bytes, (size_t)done);
    return done;
}

ssize_t program_write(int fd, const void *bytes, size_t size, off_t offset) {
    struct opening *opening = descriptors_find(fd);
    if (!before_write(fd, opening, size, offset))
        return (ssize_t)size;
    ssize_t done = offset == AT_POSITION ? NEXT(write)(fd, bytes, size)
                                         : NEXT(pwrite)(fd, bytes, size, offset);
    return after_write(opening, bytes, size, done);
}

off_t program_seek(int fd, off_t offset, int whence) {
    struct opening *opening = descriptors_find(fd);
    if (opening && is_input(opening))
        return input_seek(offset, whence);
    if (opening && whence != SEEK_SET && whence != SEEK_CUR)
        set_up_reads_match_size(fd, opening);
    if (opening && !(opening->flags & O_APPEND) && (offset || whence != SEEK_CUR))
        opening->is_past_notes = false;
    return NEXT(lseek)(fd, offset, whence);
}

static ssize_t refuse_offset(void) {
    errno = EINVAL;
    return -1;
}

RESIL_EXPORT ssize_t read(int fd, void *bytes, size_t size) {
    return polls_read(fd, bytes, size);
}

RESIL_EXPORT ssize_t pread(int fd, void *bytes, size_t size, off_t offset) {
    return offset < 0 ? refuse_offset() : program_read(fd, bytes, size, offset);
}
ALSO_NAMED(pread64, pread);

__attribute__((noreturn)) void __chk_fail(void);

RESIL_EXPORT ssize_t __read_chk(int fd, void *bytes, size_t size, size_t room) {
    if (size > room)
        __chk_fail();
    return polls_read(fd, bytes, size);
}

RESIL_EXPORT ssize_t __pread_chk(int fd, void *bytes, size_t size, off_t offset, size_t room) {
    if (size > room)
        __chk_fail();
    return offset < 0 ? refuse_offset() : program_read(fd, bytes, size, offset);
}
ALSO_NAMED(__pread64_chk, __pread_chk);

RESIL_EXPORT ssize_t write(int fd, const void *bytes, size_t size) {
    return program_write(fd, bytes, size, AT_POSITION);
}

RESIL_EXPORT ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset) {
    return offset < 0 ? refuse_offset() : program_write(fd, bytes, size, offset);
}
ALSO_NAMED(pwrite64, pwrite);

RESIL_EXPORT off_t lseek(int fd, off_t offset, int whence) {
    return program_seek(fd, offset, whence);
}
ALSO_NAMED(lseek64, lseek);

static size_t size_of_parts(const struct iovec *parts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    return size;
}

static bool reads_in_sight(int fd) {
    return is_read_by_resil(descriptors_find(fd)) || descriptors_input(fd, descriptors_find(fd));
}

static ssize_t read_parts(int fd, const struct iovec *parts, int count, off_t offset) {
    size_t size = size_of_parts(parts, count);
    char *bytes = checked_calloc(size + 1, 1);
    ssize_t got = program_read(fd, bytes, size, offset);
    for (size_t done = 0, part; got > 0 && done < (size_t)got; done += part, parts++) {
        part = parts->iov_len < (size_t)got - done ? parts->iov_len : (size_t)got - done;
        memcpy(parts->iov_base, bytes + done, part);
    }
    free(bytes);
    return got;
}

RESIL_EXPORT ssize_t readv(int fd, const struct iovec *parts, int count) {
    return reads_in_sight(fd) ? read_parts(fd, parts, count, AT_POSITION)
                              : NEXT(readv)(fd, parts, count);
}

RESIL_EXPORT ssize_t preadv(int fd, const struct iovec *parts, int count, off_t offset) {
    return reads_in_sight(fd) && offset >= 0 ? read_parts(fd, parts, count, offset)
                                             : NEXT(preadv)(fd, parts, count, offset);
}
ALSO_NAMED(preadv64, preadv);

RESIL_EXPORT ssize_t preadv2(int fd, const struct iovec *parts, int count, off_t offset,
                             int flags) {
    return reads_in_sight(fd) && offset >= AT_POSITION
               ? read_parts(fd, parts, count, offset)
               : NEXT(preadv2)(fd, parts, count, offset, flags);
}
ALSO_NAMED(preadv64v2, preadv2);

static ssize_t write_parts(int fd, const struct iovec *parts, int count, off_t offset, int flags) {
    struct opening *opening = descriptors_find(fd);
    size_t size = opening ? size_of_parts(parts, count) : 0;
    if (!before_write(fd, opening, size, offset))
        return (ssize_t)size;
    ssize_t done = offset == AT_POSITION && !flags
                       ? NEXT(writev)(fd, parts, count)
                       : NEXT(pwritev2)(fd, parts, count, offset, flags);
    size_t left = done > 0 ? (size_t)done : 0;
    for (const struct iovec *part = parts; size && part < parts + count; part++) {
        size_t written = part->iov_len < left ? part->iov_len : left;
        after_write(opening, part->iov_base, part->iov_len, (ssize_t)written);
        left -= written;
    }
    return done;
}

RESIL_EXPORT ssize_t writev(int fd, const struct iovec *parts, int count) {
    return write_parts(fd, parts, count, AT_POSITION, 0);
}

RESIL_EXPORT ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset) {
    return offset < 0 ? refuse_offset() : write_parts(fd, parts, count, offset, 0);
}
ALSO_NAMED(pwritev64, pwritev);

RESIL_EXPORT ssize_t pwritev2(int fd, const struct iovec *parts, int count, off_t offset,
                              int flags) {
    return offset < AT_POSITION ? refuse_offset() : write_parts(fd, parts, count, offset, flags);
}
ALSO_NAMED(pwritev64v2, pwritev2);

// From glibc 2.37 on, dprintf goes past stdio's table of functions.
static int print_to(int fd, const char *format, va_list arguments) {
    char *text;
    int length = NEXT(vasprintf)(&text, format, arguments);
    ssize_t done = 0;
    for (int at = 0; at < length && done >= 0; at += (int)done)
        done = program_write(fd, text + at, (size_t)(length - at), AT_POSITION);
    if (length >= 0)
        free(text);
    return done < 0 ? -1 : length;
}

#define PRINT_REST(fd, format)                                                                     \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int length = print_to(fd, format, arguments);                                                  \
    va_end(arguments);                                                                             \
    return length

RESIL_EXPORT int vdprintf(int fd, const char *format, va_list arguments) {
    return print_to(fd, format, arguments);
}

RESIL_EXPORT int dprintf(int fd, const char *format, ...) {
    PRINT_REST(fd, format);
}

RESIL_EXPORT int __vdprintf_chk(int fd, int level, const char *format, va_list arguments) {
    (void)level;
    return print_to(fd, format, arguments);
}

RESIL_EXPORT int __dprintf_chk(int fd, int level, const char *format, ...) {
    (void)level;
    PRINT_REST(fd, format);
}

// One side of a copy that the kernel makes.
struct side {
    int fd;
    off_t *offset; // null for the descriptor's position
};

static off_t offset_of(struct side side) {
    return side.offset ? *side.offset : AT_POSITION;
}

// Returns whether the kernel may make the copy; if not, Resil must see its bytes.
static bool prepare_copy(struct side from, struct side to, size_t size) {
    struct opening *target = descriptors_find(to.fd);
    if (is_read_by_resil(descriptors_find(from.fd)) ||
        (target && (target->pipe || journal_mode != JOURNAL_OFF || file_calls_are_held_back())))
        return false;
    program_note_unseen_read(from.fd, offset_of(from), size, INPUT_REREAD_LIMIT);
    return before_write(to.fd, target, size, offset_of(to));
}

static ssize_t copy_by_hand(struct side from, struct side to, size_t size) {
    enum { CHUNK = 64 << 10 };
    char *bytes = checked_calloc(CHUNK, 1);
    size_t done = 0;
    ssize_t got = CHUNK, put = 0;
    while (done < size && got == CHUNK && put >= 0) {
        got = program_read(from.fd, bytes, size - done < CHUNK ? size - done : CHUNK,
                           offset_of(from));
        for (ssize_t at = 0; at < got && (put = program_write(to.fd, bytes + at, (size_t)(got - at),
                                                              offset_of(to))) > 0;
             at += put) {
            done += (size_t)put;
            if (from.offset)
                *from.offset += put;
            if (to.offset)
                *to.offset += put;
        }
    }
    free(bytes);
    // As the kernel has it for a directory that a copy of no bytes has let pass.
    errno = got < 0 && errno == EISDIR ? EINVAL : errno;
    return !done && (got < 0 || put < 0) ? -1 : (ssize_t)done;
}

// A copy of no bytes fails as the real one would. Stand-ins cannot tell, so the log does.
#define COPY(from, to, size, real_call)                                                            \
    if (prepare_copy(from, to, size))                                                              \
        return after_write(descriptors_find((to).fd), NULL, size, real_call(size));                \
    uint64_t key = file_call_key(__func__, "");                                                    \
    long result;                                                                                   \
    if (!file_call_recall(key, &result, NULL))                                                     \
        result = file_call_remember(key, file_calls_are_held_back() ? 0 : real_call(0), NULL, 0);  \
    return result < 0 ? -1 : copy_by_hand(from, to, size)

#define SEND(count) NEXT(sendfile)(to, from, offset, count)
RESIL_EXPORT ssize_t sendfile(int to, int from, off_t *offset, size_t size) {
    COPY(((struct side){from, offset}), ((struct side){to, NULL}), size, SEND);
}
ALSO_NAMED(sendfile64, sendfile);

#define RANGE(count) NEXT(copy_file_range)(from, from_offset, to, to_offset, count, flags)
RESIL_EXPORT ssize_t copy_file_range(int from, off_t *from_offset, int to, off_t *to_offset,
                                     size_t size, unsigned flags) {
    COPY(((struct side){from, from_offset}), ((struct side){to, to_offset}), size, RANGE);
}

#define SPLICE(count) NEXT(splice)(from, from_offset, to, to_offset, count, flags)
RESIL_EXPORT ssize_t splice(int from, off_t *from_offset, int to, off_t *to_offset, size_t size,
                            unsigned flags) {
    COPY(((struct side){from, from_offset}), ((struct side){to, to_offset}), size, SPLICE);
}
