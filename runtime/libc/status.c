// Questions about files. A replay gets the answers that the first set-up got.
#undef _FORTIFY_SOURCE

#include "files/touches.h"
#include "files/undo.h"
#include "job/callers.h"
#include "libc/allocation.h"
#include "libc/file_calls.h"
#include "state/files.h"
#include "store/journal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

_Static_assert(sizeof(struct stat) == sizeof(struct stat64),
               "the functions with 64 must be the same");

__attribute__((noreturn)) void __chk_fail(void);

// Drivers and their libraries must find the kernel as it is now.
static bool asks_for_program(const void *caller, const char *path) {
    const struct module *module = file_call_begin(caller, LOOKS);
    return module && (module->class == MODULE_PROGRAM || module->class == MODULE_CXX ||
                      !files_is_of_kernel(path));
}

static uint64_t key_of(const char *call, int directory, const char *path) {
    const struct opening *opening = *path ? NULL : descriptors_find(directory);
    return !opening               ? file_call_key(call, path)
           : opening->is_nameless ? 0
                                  : file_call_key_of(call, opening);
}

static bool recall(uint64_t key, long *result, void *out, size_t room) {
    struct reader answer;
    if (!file_call_recall(key, result, &answer))
        return false;
    if (answer.left)
        memcpy(out, answer.at, answer.left < room ? answer.left : room);
    return true;
}

static void touch(int directory, const char *path) {
    if (!*path || file_calls_are_held_back())
        return;
    FULL_PATH(full, directory, path);
    touches_note(full.text, TOUCH_READ);
}

// `size` may use `result`.
#define ANSWER(call, directory, path, out, room, size, real_call)                                  \
    uint64_t key = key_of(call, directory, path);                                                  \
    long result;                                                                                   \
    if (recall(key, &result, out, room))                                                           \
        return result;                                                                             \
    char own_path[PATH_MAX];                                                                       \
    (path) = file_call_own_path(path, own_path);                                                   \
    touch(directory, path);                                                                        \
    result = real_call;                                                                            \
    return file_call_remember(key, result, out, size)

int program_stat(int at, const char *path, struct stat *status, int flags) {
    ANSWER(flags & AT_SYMLINK_NOFOLLOW ? "lstat" : "stat", at, path, status, sizeof *status,
           sizeof *status, NEXT(fstatat)(at, path, status, flags));
}

static int examine(const void *caller, int at, const char *path, struct stat *status, int flags) {
    return asks_for_program(caller, path) ? program_stat(at, path, status, flags)
                                          : NEXT(fstatat)(at, path, status, flags);
}

static int examine_open(int fd, struct stat *status) {
    return descriptors_find(fd) && !context.runtime_depth
               ? program_stat(fd, "", status, AT_EMPTY_PATH)
               : NEXT(fstat)(fd, status);
}

// Programs that were built against glibc before 2.33 call the second form.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define UNWRAP(...) __VA_ARGS__
#define STAT(name, old_name, parameters, call)                                                     \
    RESIL_EXPORT int name parameters {                                                             \
        return call;                                                                               \
    }                                                                                              \
    ALSO_NAMED(name##64, name);                                                                    \
    RESIL_EXPORT int old_name(int version, UNWRAP parameters);                                     \
    int old_name(int version, UNWRAP parameters) {                                                 \
        (void)version;                                                                             \
        return call;                                                                               \
    }                                                                                              \
    ALSO_NAMED(old_name##64, old_name)

STAT(stat, __xstat, (const char *path, struct stat *status),
     examine(CALLER, AT_FDCWD, path, status, 0));
STAT(lstat, __lxstat, (const char *path, struct stat *status),
     examine(CALLER, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW));
STAT(fstatat, __fxstatat, (int at, const char *path, struct stat *status, int flags),
     examine(CALLER, at, path, status, flags));
STAT(fstat, __fxstat, (int fd, struct stat *status), examine_open(fd, status));

#define QUESTION(type, name, parameters, arguments, directory, out, room, size)                    \
    RESIL_EXPORT type name parameters {                                                            \
        if (!asks_for_program(CALLER, path))                                                       \
            return NEXT(name) arguments;                                                           \
        ANSWER(#name, directory, path, out, room, size, NEXT(name) arguments);                     \
    }

#define ABOUT_DESCRIPTOR(type, name, parameters, arguments, out, room, size)                       \
    RESIL_EXPORT type name parameters {                                                            \
        const char *path = "";                                                                     \
        if (!descriptors_find(fd) || context.runtime_depth)                                        \
            return NEXT(name) arguments;                                                           \
        ANSWER(#name, fd, path, out, room, size, NEXT(name) arguments);                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define WHOLE(out) out, sizeof *(out), sizeof *(out)
#define FILLED(out) out, size, size ? (size_t)result : 0
#define EXPAND(macro, ...) macro(__VA_ARGS__)

EXPAND(QUESTION, int, statx,
       (int at, const char *path, int flags, unsigned mask, struct statx *status),
       (at, path, flags, mask, status), at, WHOLE(status))
EXPAND(QUESTION, int, statfs, (const char *path, struct statfs *status), (path, status), AT_FDCWD,
       WHOLE(status))
ALSO_NAMED(statfs64, statfs);
EXPAND(QUESTION, int, statvfs, (const char *path, struct statvfs *status), (path, status), AT_FDCWD,
       WHOLE(status))
ALSO_NAMED(statvfs64, statvfs);
EXPAND(ABOUT_DESCRIPTOR, int, fstatfs, (int fd, struct statfs *status), (fd, status), WHOLE(status))
ALSO_NAMED(fstatfs64, fstatfs);
EXPAND(ABOUT_DESCRIPTOR, int, fstatvfs, (int fd, struct statvfs *status), (fd, status),
       WHOLE(status))
ALSO_NAMED(fstatvfs64, fstatvfs);

#define NAME const char *name, void *value, size_t size
EXPAND(QUESTION, ssize_t, getxattr, (const char *path, NAME), (path, name, value, size), AT_FDCWD,
       FILLED(value))
EXPAND(QUESTION, ssize_t, lgetxattr, (const char *path, NAME), (path, name, value, size), AT_FDCWD,
       FILLED(value))
EXPAND(ABOUT_DESCRIPTOR, ssize_t, fgetxattr, (int fd, NAME), (fd, name, value, size), FILLED(value))
EXPAND(QUESTION, ssize_t, listxattr, (const char *path, char *list, size_t size),
       (path, list, size), AT_FDCWD, FILLED(list))
EXPAND(QUESTION, ssize_t, llistxattr, (const char *path, char *list, size_t size),
       (path, list, size), AT_FDCWD, FILLED(list))
EXPAND(ABOUT_DESCRIPTOR, ssize_t, flistxattr, (int fd, char *list, size_t size), (fd, list, size),
       FILLED(list))

static ssize_t read_link(const void *caller, int at, const char *path, char *target, size_t size) {
    if (!asks_for_program(caller, path))
        return NEXT(readlinkat)(at, path, target, size);
    ANSWER("readlink", at, path, target, size, (size_t)result,
           NEXT(readlinkat)(at, path, target, size));
}

RESIL_EXPORT ssize_t readlink(const char *path, char *target, size_t size) {
    return read_link(CALLER, AT_FDCWD, path, target, size);
}

RESIL_EXPORT ssize_t readlinkat(int at, const char *path, char *target, size_t size) {
    return read_link(CALLER, at, path, target, size);
}

RESIL_EXPORT ssize_t __readlink_chk(const char *path, char *target, size_t size, size_t room) {
    if (size > room)
        __chk_fail();
    return read_link(CALLER, AT_FDCWD, path, target, size);
}

RESIL_EXPORT ssize_t __readlinkat_chk(int at, const char *path, char *target, size_t size,
                                      size_t room) {
    if (size > room)
        __chk_fail();
    return read_link(CALLER, at, path, target, size);
}

static int check_access(const void *caller, int at, const char *path, int mode, int flags) {
    long old_result;
    if (!asks_for_program(caller, path))
        return NEXT(faccessat)(at, path, mode, flags);
    if (file_call_recall_format_1("access", &old_result))
        return (int)old_result;
    ANSWER("access", at, path, NULL, 0, 0, NEXT(faccessat)(at, path, mode, flags));
}

RESIL_EXPORT int access(const char *path, int mode) {
    return check_access(CALLER, AT_FDCWD, path, mode, 0);
}

RESIL_EXPORT int eaccess(const char *path, int mode) {
    return check_access(CALLER, AT_FDCWD, path, mode, AT_EACCESS);
}
ALSO_NAMED(euidaccess, eaccess);

RESIL_EXPORT int faccessat(int at, const char *path, int mode, int flags) {
    return check_access(CALLER, at, path, mode, flags);
}

// The job's home may have moved since.
static long resolve(const char *path, char stored[PATH_MAX]) {
    char real[PATH_MAX];
    ANSWER("realpath", AT_FDCWD, path, stored, PATH_MAX, strlen(stored) + 1,
           NEXT(realpath)(path, real) ? (strcpy(stored, files_stored_path(real)), 0) : -1);
}

char *resil_realpath(const char *path, char *resolved) {
    char stored[PATH_MAX] = "";
    if (resolve(path, stored) < 0)
        return NULL;
    char *real = files_real_path(stored);
    if (resolved)
        snprintf(resolved, PATH_MAX, "%s", real);
    else
        resolved = executable.has_units ? resil_strdup(real) : strdup(real);
    free(real);
    return resolved;
}

// A library whose memory is not saved must get its own.
static char *resolve_for(const void *caller, const char *path, char *resolved) {
    char room[PATH_MAX];
    if (!path || !asks_for_program(caller, path))
        return NEXT(realpath)(path, resolved);
    if (resolved || called_by_program(caller))
        return resil_realpath(path, resolved);
    return resil_realpath(path, room) ? strdup(room) : NULL;
}

RESIL_EXPORT char *realpath(const char *path, char *resolved) {
    return resolve_for(CALLER, path, resolved);
}

RESIL_EXPORT char *canonicalize_file_name(const char *path) {
    return resolve_for(CALLER, path, NULL);
}

RESIL_EXPORT char *__realpath_chk(const char *path, char *resolved, size_t room) {
    if (room < PATH_MAX)
        __chk_fail();
    return resolve_for(CALLER, path, resolved);
}

// In a replay the directory may be gone; the log then answers for what is in it. Or it may be there
// only now.
static int change_directory(uint64_t key, const char *path, int fd) {
    long result = 0;
    undo_generation++;
    bool is_recalled = file_call_recall(key, &result, NULL);
    int live = result < 0 ? -1 : path ? NEXT(chdir)(path) : NEXT(fchdir)(fd);
    return (int)(is_recalled ? result : file_call_remember(key, live, NULL, 0));
}

int program_chdir(const char *path) {
    char room[PATH_MAX];
    path = file_call_own_path(path, room);
    touch(AT_FDCWD, path);
    return change_directory(file_call_key("chdir", path), path, -1);
}

RESIL_EXPORT int chdir(const char *path) {
    return file_call_begin(CALLER, LOOKS) ? program_chdir(path) : change_directory(0, path, -1);
}

RESIL_EXPORT int fchdir(int fd) {
    const struct opening *opening = descriptors_find(fd);
    return change_directory(opening ? file_call_key_of("chdir", opening) : 0,
                            opening ? opening->stands_for : NULL, fd);
}

// For the same reason, set-up's questions about the working directory are logged.
static char *name_directory(const void *caller, char *path, size_t size) {
    char real[PATH_MAX];
    bool is_logged = journal_mode != JOURNAL_OFF && (size || !path) &&
                     file_call_begin(caller, LOOKS) && resil_realpath(".", real);
    ALLOCATING_FOR(caller);
    if (!is_logged || (size && strlen(real) >= size))
        return NEXT(getcwd)(path, size);
    if (path)
        return strcpy(path, real);
    size = size ? size : strlen(real) + 1;
    char *copy = calloc(size, 1);
    return copy ? allocation_hand_over(strcpy(copy, real), size, caller) : NULL;
}

RESIL_EXPORT char *getcwd(char *path, size_t size) {
    return name_directory(CALLER, path, size);
}

RESIL_EXPORT char *__getcwd_chk(char *path, size_t size, size_t room);
char *__getcwd_chk(char *path, size_t size, size_t room) {
    if (size > room)
        __chk_fail();
    return name_directory(CALLER, path, size);
}
