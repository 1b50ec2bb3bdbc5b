// Opening, closing and removing files, for the table of open files and for replays.
#undef _FORTIFY_SOURCE

#include "libc/answers.h"
#include "libc/callers.h"
#include "state/files.h"
#include "state/foreign.h"
#include "state/input.h"
#include "state/touches.h"
#include "state/undo.h"
#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static int entropy_fd = -1;

static bool changes_files(const void *caller) {
    return job.phase != PHASE_REPLAYING && acts_for_program(caller);
}

static bool is_logged(const void *caller) {
    return answer_is_logged(NULL) && acts_for_program(caller);
}

static bool is_entropy(const char *path) {
    return strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0;
}

static bool needs_stand_in(int flags) {
    return job.phase == PHASE_REPLAYING && (flags & O_ACCMODE) != O_RDONLY;
}

// A file that was missing the first time, as a restart file is, must be missing in a replay too.
static bool failed_before(const void *caller) {
    int error = 0;
    if (!is_logged(caller) || !answer_replay("open", &error, sizeof error) || !error)
        return false;
    errno = error;
    return true;
}

static void record_outcome(const void *caller, bool opened) {
    int error = opened ? 0 : errno;
    if (is_logged(caller))
        answer_record("open", &error, sizeof error);
    errno = opened ? errno : error;
}

static void note_use(const char *path, const void *caller) {
    if (acts_for_program(caller))
        touches_note(path, journal_mode == JOURNAL_OFF ? TOUCH_READ : TOUCH_IN_SET_UP);
}

// What is written through a descriptor that cannot read is written the same way again.
static void note_opening(const char *path, int flags, const void *caller) {
    note_use(path, caller);
    if ((flags & O_ACCMODE) == O_RDONLY || !changes_files(caller))
        return;
    if ((flags & O_TRUNC) || (flags & (O_ACCMODE | O_APPEND)) == O_RDWR)
        undo_note_all(path);
    else
        undo_note_size(path);
}

static int open_file(const char *path, int flags, mode_t mode, const void *caller) {
    note_opening(path, flags, caller);
    if (!acts_for_program(caller) || (flags & O_TMPFILE) == O_TMPFILE)
        return NEXT(open)(path, flags, mode);
    if (failed_before(caller))
        return -1;
    bool stand_in = needs_stand_in(flags);
    int fd = stand_in ? files_open_stand_in(path, flags) : NEXT(open)(path, flags, mode);
    record_outcome(caller, fd >= 0);
    if (fd < 0)
        return fd;
    // A program that has closed a standard descriptor counts on getting it back.
    if (fd > STDERR_FILENO)
        fd = files_renumber(fd);
    files_add(fd, NULL, path, flags, stand_in);
    if (is_entropy(path))
        entropy_fd = fd;
    return fd;
}

#define OPEN(name)                                                                                 \
    RESIL_EXPORT int name(const char *path, int flags, ...) {                                      \
        va_list arguments;                                                                         \
        va_start(arguments, flags);                                                                \
        bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;                     \
        mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;                                    \
        va_end(arguments);                                                                         \
        return open_file(path, flags, mode, CALLER);                                               \
    }

OPEN(open)
OPEN(open64)

// What _FORTIFY_SOURCE makes of a call whose flags are not constant.
// NOLINTBEGIN(bugprone-reserved-identifier)
RESIL_EXPORT int __open_2(const char *path, int flags) {
    return open_file(path, flags, 0, CALLER);
}

RESIL_EXPORT int __open64_2(const char *path, int flags) {
    return open_file(path, flags, 0, CALLER);
}
// NOLINTEND(bugprone-reserved-identifier)

RESIL_EXPORT int ftruncate(int fd, off_t size) {
    if (changes_files(CALLER))
        files_note_all(fd);
    return NEXT(ftruncate)(fd, size);
}

RESIL_EXPORT int creat(const char *path, mode_t mode) {
    return open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode, CALLER);
}

RESIL_EXPORT int close(int fd) {
    if (!context.runtime_depth) {
        files_remove(fd);
        if (fd == entropy_fd)
            entropy_fd = -1;
    }
    return NEXT(close)(fd);
}

RESIL_EXPORT ssize_t read(int fd, void *bytes, size_t size) {
    if (fd == STDIN_FILENO && input_is_active() && called_by_program(CALLER))
        return input_read(bytes, size);
    ssize_t got = NEXT(read)(fd, bytes, size);
    if (fd == entropy_fd && got > 0)
        answer_pass(CALLER, "entropy", bytes, (size_t)got);
    return got;
}

static int flags_of_mode(const char *mode) {
    int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    return access | (*mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0);
}

static ssize_t read_entropy(void *cookie, char *bytes, size_t size) {
    (void)cookie;
    ssize_t got = NEXT(getrandom)(bytes, size, 0);
    if (got > 0)
        answer_pass(NULL, "entropy", bytes, (size_t)got);
    return got;
}

static FILE *open_stream(const char *path, const char *mode, const void *caller) {
    note_opening(path, flags_of_mode(mode), caller);
    if (!acts_for_program(caller))
        return NEXT(fopen)(path, mode);
    // The C++ library reads through the descriptor, which a cookie stream lacks.
    bool entropy = is_entropy(path);
    if (entropy && module_of(caller)->class != MODULE_CXX && is_logged(caller))
        return fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_entropy});
    if (failed_before(caller))
        return NULL;
    int flags = flags_of_mode(mode);
    bool stand_in = needs_stand_in(flags);
    FILE *stream =
        stand_in ? NEXT(fdopen)(files_open_stand_in(path, flags), mode) : NEXT(fopen)(path, mode);
    record_outcome(caller, stream != NULL);
    if (stream)
        files_add(fileno(stream), stream, path, flags, stand_in);
    if (stream && entropy)
        entropy_fd = fileno(stream);
    return stream;
}

RESIL_EXPORT FILE *fopen(const char *path, const char *mode) {
    return open_stream(path, mode, CALLER);
}

RESIL_EXPORT FILE *fopen64(const char *path, const char *mode) {
    return open_stream(path, mode, CALLER);
}

static FILE *reopen_stream(const char *path, const char *mode, FILE *stream, const void *caller) {
    if (input_is_stream(stream))
        stream = input_stop();
    if (path)
        note_opening(path, flags_of_mode(mode), caller);
    if (!path || !acts_for_program(caller))
        return NEXT(freopen)(path, mode, stream);
    int flags = flags_of_mode(mode);
    bool stand_in = needs_stand_in(flags);
    files_remove(fileno(stream));
    stream = NEXT(freopen)(stand_in ? "/dev/null" : path, mode, stream);
    if (stream)
        files_add(fileno(stream), stream, path, flags, stand_in);
    return stream;
}

RESIL_EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream) {
    return reopen_stream(path, mode, stream, CALLER);
}

RESIL_EXPORT FILE *freopen64(const char *path, const char *mode, FILE *stream) {
    return reopen_stream(path, mode, stream, CALLER);
}

RESIL_EXPORT FILE *fdopen(int fd, const char *mode) {
    FILE *stream = NEXT(fdopen)(fd, mode);
    if (stream && !context.runtime_depth)
        files_set_stream(fd, stream);
    return stream;
}

RESIL_EXPORT int fclose(FILE *stream) {
    if (!context.runtime_depth) {
        int error = errno, fd = fileno(stream);
        files_remove(fd);
        if (fd == entropy_fd)
            entropy_fd = -1;
        errno = error;
    }
    return NEXT(fclose)(stream);
}

struct outcome {
    int result;
    int error;
};

// A replay gets the first run's outcome, and changes nothing.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define ONCE_IF(changes, name, parameters, arguments, note)                                        \
    RESIL_EXPORT int name parameters {                                                             \
        if (changes_files(CALLER))                                                                 \
            note;                                                                                  \
        bool is_held_back = job.phase == PHASE_REPLAYING && acts_for_program(CALLER) && (changes); \
        if (!is_logged(CALLER))                                                                    \
            return is_held_back ? 0 : NEXT(name) arguments;                                        \
        struct outcome outcome = {0};                                                              \
        if (journal_mode == JOURNAL_REPLAYING) {                                                   \
            answer_replay(#name, &outcome, sizeof outcome);                                        \
        } else {                                                                                   \
            outcome.result = is_held_back ? 0 : NEXT(name) arguments;                              \
            outcome.error = outcome.result ? errno : 0;                                            \
            answer_record(#name, &outcome, sizeof outcome);                                        \
        }                                                                                          \
        errno = outcome.error ? outcome.error : errno;                                             \
        return outcome.result;                                                                     \
    }
#define ONCE(...) ONCE_IF(true, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

ONCE(remove, (const char *path), (path), undo_note_removal(path))
ONCE(unlink, (const char *path), (path), undo_note_removal(path))
ONCE(rmdir, (const char *path), (path), undo_note_removal(path))
ONCE(mkdir, (const char *path, mode_t mode), (path, mode), undo_note_size(path))
ONCE(symlink, (const char *target, const char *path), (target, path), undo_note_size(path))
ONCE(rename, (const char *from, const char *to), (from, to), undo_note_rename(from, to))
ONCE(truncate, (const char *path, off_t size), (path, size), undo_note_all(path))
ONCE_IF(false, access, (const char *path, int mode), (path, mode), note_use(path, CALLER))
ONCE(system, (const char *command), (command), (void)command)
