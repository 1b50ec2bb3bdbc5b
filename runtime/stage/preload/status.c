// Answers questions about files from the index, and lets no copy show as one.
#include "stage/preload/interpose.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int disguise(int result, struct stat *status) {
    struct index *index = result == 0 ? client_index() : NULL;
    if (!index || status->st_dev != index->device)
        return result;
    char key[24];
    snprintf(key, sizeof key, "%lu", (unsigned long)status->st_ino);
    const struct entry *original = index_find(index, SUBJECT_COPY, key);
    if (original)
        memcpy(status, entry_value(original), sizeof *status);
    return result;
}

// The times of a directory change with the names in it.
static bool is_current(const struct place *place) {
    const struct entry *listing = index_find(client_index(), SUBJECT_LISTING, place->path);
    return !listing || listing->finding != WRITTEN;
}

// Returns whether it has set `result`.
static bool examine(int directory, const char *path, bool follows, struct stat *status,
                    int *result) {
    struct place place;
    enum finding finding = interpose_find(directory, path, TO_EXAMINE, follows, &place);
    if (finding == FOUND)
        *status = *place.status;
    *result = finding == FOUND ? 0 : -1;
    return finding == MISSING || (finding == FOUND && is_current(&place));
}

INTERPOSE(int, fstatat, int directory, const char *path, struct stat *status, int flags) {
    int result;
    return examine(directory, path, !(flags & AT_SYMLINK_NOFOLLOW), status, &result)
               ? result
               : disguise(NEXT(fstatat)(directory, path, status, flags), status);
}
INTERPOSE_ALSO(fstatat64, fstatat);

INTERPOSE(int, stat, const char *path, struct stat *status) {
    int result;
    return examine(AT_FDCWD, path, true, status, &result)
               ? result
               : disguise(NEXT(stat)(path, status), status);
}
INTERPOSE_ALSO(stat64, stat);

INTERPOSE(int, lstat, const char *path, struct stat *status) {
    int result;
    return examine(AT_FDCWD, path, false, status, &result) ? result : NEXT(lstat)(path, status);
}
INTERPOSE_ALSO(lstat64, lstat);

INTERPOSE(int, fstat, int file, struct stat *status) {
    return disguise(NEXT(fstat)(file, status), status);
}
INTERPOSE_ALSO(fstat64, fstat);

// For programs that were built against glibc before 2.33, as conda's Python is.
#define OLD_NAME(old, name, parameters, arguments)                                                 \
    INTERPOSE(int, old, int version, LIST parameters) {                                            \
        (void)version;                                                                             \
        return staged_##name(LIST arguments);                                                      \
    }                                                                                              \
    INTERPOSE_ALSO(old##64, old)
OLD_NAME(__xstat, stat, (const char *path, struct stat *status), (path, status));
OLD_NAME(__lxstat, lstat, (const char *path, struct stat *status), (path, status));
OLD_NAME(__fxstat, fstat, (int file, struct stat *status), (file, status));
OLD_NAME(__fxstatat, fstatat, (int at, const char *path, struct stat *status, int flags),
         (at, path, status, flags));

INTERPOSE(int, access, const char *path, int mode) {
    struct place place;
    enum finding finding = interpose_find(AT_FDCWD, path, TO_RESOLVE, true, &place);
    return finding == MISSING                 ? -1
           : finding == FOUND && mode == F_OK ? 0
                                              : NEXT(access)(path, mode);
}

INTERPOSE(int, faccessat, int directory, const char *path, int mode, int flags) {
    return directory == AT_FDCWD && !flags ? staged_access(path, mode)
                                           : NEXT(faccessat)(directory, path, mode, flags);
}

static ssize_t give_target(const char *target, char *bytes, size_t size) {
    size_t length = strnlen(target, size);
    memcpy(bytes, target, length);
    return (ssize_t)length;
}

// The kernel's own links, such as /proc/self/exe, can lead to a copy.
INTERPOSE(ssize_t, readlinkat, int directory, const char *path, char *bytes, size_t size) {
    struct place place;
    enum finding finding = interpose_find(directory, path, TO_RESOLVE, false, &place);
    if (finding == FOUND && S_ISLNK(place.status->st_mode))
        return give_target((const char *)(place.status + 1), bytes, size);
    if (finding == FOUND)
        errno = EINVAL;
    if (finding != DIRECT)
        return -1;
    if (!size)
        return NEXT(readlinkat)(directory, path, bytes, size);
    char target[PATH_MAX + 1];
    ssize_t length = NEXT(readlinkat)(directory, path, target, PATH_MAX);
    if (length < 0)
        return length;
    target[length] = '\0';
    return give_target(client_original_of(target), bytes, size);
}

INTERPOSE(ssize_t, readlink, const char *path, char *bytes, size_t size) {
    return staged_readlinkat(AT_FDCWD, path, bytes, size);
}
INTERPOSE_ALSO(__readlink_chk, readlink);
INTERPOSE_ALSO(__readlinkat_chk, readlinkat);

// Before glibc 2.36, the next `realpath` may be the old version, which cannot allocate.
INTERPOSE(char *, canonicalize_file_name, const char *path) {
    struct place place;
    if (interpose_find(AT_FDCWD, path, TO_RESOLVE, true, &place) == FOUND)
        return strdup(place.path);
    char *resolved = NEXT(canonicalize_file_name)(path);
    const char *original = resolved ? client_original_of(resolved) : NULL;
    return original ? memmove(resolved, original, strlen(original) + 1) : NULL;
}

INTERPOSE(char *, realpath, const char *path, char *resolved) {
    if (!resolved)
        return staged_canonicalize_file_name(path);
    struct place place;
    const char *found = interpose_find(AT_FDCWD, path, TO_RESOLVE, true, &place) == FOUND
                            ? place.path
                            : NEXT(realpath)(path, resolved);
    found = found ? client_original_of(found) : NULL;
    return found ? memmove(resolved, found, strlen(found) + 1) : NULL;
}
INTERPOSE_ALSO(__realpath_chk, realpath);
