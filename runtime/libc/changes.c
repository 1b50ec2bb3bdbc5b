// Calls that change names, sizes and the status of files. Each goes into the undo log first, and
// in a replay gets the first run's outcome and changes nothing.
#include "files/saved_files.h"
#include "files/undo.h"
#include "libc/file_calls.h"
#include "state/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

// `note` may use `full`, the path that it concerns.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define CHANGE(name, arguments, directory, path, note)                                             \
    char own_path[PATH_MAX];                                                                       \
    path = file_call_own_path(path, own_path);                                                     \
    uint64_t key = file_call_key(#name, path);                                                     \
    long result;                                                                                   \
    if (file_call_holds_back(key, #name, &result))                                                 \
        return (int)result;                                                                        \
    FULL_PATH(whole, directory, path);                                                             \
    const char *full = whole.text;                                                                 \
    note;                                                                                          \
    return conclude(key, NEXT(name) arguments)

#define BY_PATH(name, parameters, arguments, directory, path, note)                                \
    RESIL_EXPORT int name parameters {                                                             \
        if (!file_call_begin(CALLER, CHANGES))                                                     \
            return NEXT(name) arguments;                                                           \
        CHANGE(name, arguments, directory, path, note);                                            \
    }

#define BY_DESCRIPTOR(name, parameters, arguments, note, on_stand_in)                              \
    RESIL_EXPORT int name parameters {                                                             \
        struct opening *opening = descriptors_find(fd);                                            \
        if (!opening || opening->kind != OPENING_FILE || context.runtime_depth)                    \
            return NEXT(name) arguments;                                                           \
        uint64_t key = file_call_key_of(#name, opening);                                           \
        long result;                                                                               \
        if (!opening->is_nameless)                                                                 \
            file_call_prepare(CHANGES);                                                            \
        opening->reading.has_written = true;                                                       \
        if (!opening->is_nameless && file_call_holds_back(key, #name, &result)) {                  \
            if (!result && opening->stands_for)                                                    \
                on_stand_in;                                                                       \
            return (int)result;                                                                    \
        }                                                                                          \
        char *full = name_of(fd);                                                                  \
        if (full)                                                                                  \
            note;                                                                                  \
        free(full);                                                                                \
        return conclude(key, NEXT(name) arguments);                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

static int conclude(uint64_t key, int result) {
    undo_conclude();
    return (int)file_call_remember(key, result, NULL, 0);
}

static char *name_of(int fd) {
    IN_RUNTIME;
    return undo_is_active() ? files_name_behind(files_link_to(fd).text) : NULL;
}

static void note_rename(const char *from, int directory, const char *path, unsigned flags) {
    FULL_PATH(to, directory, path);
    if (flags & RENAME_EXCHANGE)
        undo_note_exchange(from, to.text);
    else
        undo_note_rename(from, to.text);
}

// The file gets another link, which its status shows.
static void note_link(const char *path, int old_directory, const char *old_path) {
    FULL_PATH(old, old_directory, old_path);
    undo_note_status(old.text, false);
    undo_note_creation(path);
}

#define CUT(offset) undo_note_bytes(full, (uint64_t)(offset), UINT64_MAX)
#define CREATION undo_note_creation(full)
#define REMOVAL undo_note_removal(full)
#define STATUS(follows) undo_note_status(full, follows)
#define OWN(other) ((other) = file_call_own_path(other, (char[PATH_MAX]){0}))
#define NOTHING (void)0

BY_PATH(remove, (const char *path), (path), AT_FDCWD, path, REMOVAL)
BY_PATH(unlink, (const char *path), (path), AT_FDCWD, path, REMOVAL)
BY_PATH(rmdir, (const char *path), (path), AT_FDCWD, path, REMOVAL)
BY_PATH(unlinkat, (int at, const char *path, int flags), (at, path, flags), at, path, REMOVAL)

int program_mkdir(const char *path, mode_t mode) {
    CHANGE(mkdir, (path, mode), AT_FDCWD, path, CREATION);
}

RESIL_EXPORT int mkdir(const char *path, mode_t mode) {
    return file_call_begin(CALLER, CHANGES) ? program_mkdir(path, mode) : NEXT(mkdir)(path, mode);
}

BY_PATH(mkdirat, (int at, const char *path, mode_t mode), (at, path, mode), at, path, CREATION)
BY_PATH(mkfifo, (const char *path, mode_t mode), (path, mode), AT_FDCWD, path, CREATION)
BY_PATH(mkfifoat, (int at, const char *path, mode_t mode), (at, path, mode), at, path, CREATION)
BY_PATH(mknod, (const char *path, mode_t mode, dev_t device), (path, mode, device), AT_FDCWD, path,
        CREATION)
BY_PATH(mknodat, (int at, const char *path, mode_t mode, dev_t device), (at, path, mode, device),
        at, path, CREATION)
BY_PATH(symlink, (const char *target, const char *path), (target, path), AT_FDCWD, path, CREATION)
BY_PATH(symlinkat, (const char *target, int at, const char *path), (target, at, path), at, path,
        CREATION)
BY_PATH(link, (const char *old, const char *path), (old, path), AT_FDCWD, path,
        note_link(full, AT_FDCWD, OWN(old)))
BY_PATH(linkat, (int old_at, const char *old, int at, const char *path, int flags),
        (old_at, old, at, path, flags), at, path, note_link(full, old_at, OWN(old)))

BY_PATH(rename, (const char *path, const char *to), (path, to), AT_FDCWD, path,
        note_rename(full, AT_FDCWD, OWN(to), 0))
BY_PATH(renameat, (int at, const char *path, int to_at, const char *to), (at, path, to_at, to), at,
        path, note_rename(full, to_at, OWN(to), 0))
BY_PATH(renameat2, (int at, const char *path, int to_at, const char *to, unsigned flags),
        (at, path, to_at, to, flags), at, path, note_rename(full, to_at, OWN(to), flags))

BY_PATH(truncate, (const char *path, off_t size), (path, size), AT_FDCWD, path, CUT(size))
ALSO_NAMED(truncate64, truncate);
BY_DESCRIPTOR(ftruncate, (int fd, off_t size), (fd, size), CUT(size), stand_in_resize(fd, size))
ALSO_NAMED(ftruncate64, ftruncate);
// Some of its modes shift all that follows.
BY_DESCRIPTOR(fallocate, (int fd, int mode, off_t offset, off_t size), (fd, mode, offset, size),
              undo_note_bytes(full, (uint64_t)offset,
                              mode &(FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE) ? UINT64_MAX
                              : mode & ~FALLOC_FL_KEEP_SIZE ? (uint64_t)size
                                                            : 0),
              NEXT(fallocate)(fd, mode, offset, size))
ALSO_NAMED(fallocate64, fallocate);
BY_DESCRIPTOR(posix_fallocate, (int fd, off_t offset, off_t size), (fd, offset, size),
              undo_note_bytes(full, 0, 0), NEXT(posix_fallocate)(fd, offset, size))
ALSO_NAMED(posix_fallocate64, posix_fallocate);

#define FOLLOWS !(flags & AT_SYMLINK_NOFOLLOW)

BY_PATH(chmod, (const char *path, mode_t mode), (path, mode), AT_FDCWD, path, STATUS(true))
BY_PATH(lchmod, (const char *path, mode_t mode), (path, mode), AT_FDCWD, path, STATUS(false))
BY_PATH(fchmodat, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags), at,
        path, STATUS(FOLLOWS))
BY_DESCRIPTOR(fchmod, (int fd, mode_t mode), (fd, mode), STATUS(true), NOTHING)
BY_PATH(chown, (const char *path, uid_t owner, gid_t group), (path, owner, group), AT_FDCWD, path,
        STATUS(true))
BY_PATH(lchown, (const char *path, uid_t owner, gid_t group), (path, owner, group), AT_FDCWD, path,
        STATUS(false))
BY_PATH(fchownat, (int at, const char *path, uid_t owner, gid_t group, int flags),
        (at, path, owner, group, flags), at, path, STATUS(FOLLOWS))
BY_DESCRIPTOR(fchown, (int fd, uid_t owner, gid_t group), (fd, owner, group), STATUS(true), NOTHING)
BY_PATH(utime, (const char *path, const struct utimbuf *times), (path, times), AT_FDCWD, path,
        STATUS(true))
BY_PATH(utimes, (const char *path, const struct timeval times[2]), (path, times), AT_FDCWD, path,
        STATUS(true))
BY_PATH(lutimes, (const char *path, const struct timeval times[2]), (path, times), AT_FDCWD, path,
        STATUS(false))
BY_PATH(utimensat, (int at, const char *path, const struct timespec times[2], int flags),
        (at, path, times, flags), at, path, STATUS(FOLLOWS))

RESIL_EXPORT int futimesat(int at, const char *given, const struct timeval times[2]) {
    if (!file_call_begin(CALLER, CHANGES))
        return NEXT(futimesat)(at, given, times);
    const char *path = given ? given : "";
    CHANGE(futimesat, (at, given ? path : NULL, times), at, path, STATUS(true));
}

BY_DESCRIPTOR(futimes, (int fd, const struct timeval times[2]), (fd, times), STATUS(true), NOTHING)
BY_DESCRIPTOR(futimens, (int fd, const struct timespec times[2]), (fd, times), STATUS(true),
              NOTHING)

#define ATTRIBUTE(follows) undo_note_attribute(full, follows, name)
#define VALUE const char *name, const void *value, size_t size, int flags

BY_PATH(setxattr, (const char *path, VALUE), (path, name, value, size, flags), AT_FDCWD, path,
        ATTRIBUTE(true))
BY_PATH(lsetxattr, (const char *path, VALUE), (path, name, value, size, flags), AT_FDCWD, path,
        ATTRIBUTE(false))
BY_DESCRIPTOR(fsetxattr, (int fd, VALUE), (fd, name, value, size, flags), ATTRIBUTE(true), NOTHING)
BY_PATH(removexattr, (const char *path, const char *name), (path, name), AT_FDCWD, path,
        ATTRIBUTE(true))
BY_PATH(lremovexattr, (const char *path, const char *name), (path, name), AT_FDCWD, path,
        ATTRIBUTE(false))
BY_DESCRIPTOR(fremovexattr, (int fd, const char *name), (fd, name), ATTRIBUTE(true), NOTHING)

RESIL_EXPORT int shm_unlink(const char *name) {
    if (!file_call_begin(CALLER, CHANGES))
        return NEXT(shm_unlink)(name);
    char room[PATH_MAX];
    const char *path = room;
    snprintf(room, sizeof room, "/dev/shm/%s", name + strspn(name, "/"));
    CHANGE(shm_unlink, (name), AT_FDCWD, path, REMOVAL);
}

// Programs that were built against glibc before 2.33 call these.
RESIL_EXPORT int __xmknodat(int version, int at, const char *path, mode_t mode, dev_t *device);
int __xmknodat(int version, int at, const char *path, mode_t mode, dev_t *device) {
    (void)version;
    if (!file_call_begin(CALLER, CHANGES))
        return NEXT(mknodat)(at, path, mode, *device);
    CHANGE(mknodat, (at, path, mode, *device), at, path, CREATION);
}

RESIL_EXPORT int __xmknod(int version, const char *path, mode_t mode, dev_t *device);
int __xmknod(int version, const char *path, mode_t mode, dev_t *device) {
    (void)version;
    if (!file_call_begin(CALLER, CHANGES))
        return NEXT(mknod)(path, mode, *device);
    CHANGE(mknod, (path, mode, *device), AT_FDCWD, path, CREATION);
}
