// Opens a copy for reading, and announces any other opening as a write.
#include "stage/preload/interpose.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Returns the file to open, or NULL with errno set.
static const char *choose_file(int directory, const char *path, int flags,
                               char copy[COPY_PATH_SIZE]) {
    if ((flags & O_TMPFILE) == O_TMPFILE || flags & (O_PATH | O_DIRECTORY))
        return path;
    if (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) {
        walk_announce_write(directory, path);
        return path;
    }
    struct place place;
    if (interpose_find(directory, path, TO_OPEN, !(flags & O_NOFOLLOW), &place) == MISSING)
        return NULL;
    int error = errno;
    bool has_copy = !(flags & O_DIRECT) && walk_to_copy(&place, USE_READ, copy);
    errno = error;
    return has_copy ? copy : path;
}

#define MODE_AFTER(flags)                                                                          \
    ({                                                                                             \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool has_mode = (flags) & O_CREAT || ((flags) & O_TMPFILE) == O_TMPFILE;                   \
        mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                                         \
        va_end(rest);                                                                              \
        mode;                                                                                      \
    })

INTERPOSE(int, openat, int directory, const char *path, int flags, ...) {
    char copy[COPY_PATH_SIZE];
    const char *file = choose_file(directory, path, flags, copy);
    return path && !file ? -1 : NEXT(openat)(directory, file, flags, MODE_AFTER(flags));
}
INTERPOSE_ALSO(openat64, openat);
INTERPOSE_ALSO(__openat_2, openat);
INTERPOSE_ALSO(__openat64_2, openat);

INTERPOSE(int, open, const char *path, int flags, ...) {
    char copy[COPY_PATH_SIZE];
    const char *file = choose_file(AT_FDCWD, path, flags, copy);
    return path && !file ? -1 : NEXT(open)(file, flags, MODE_AFTER(flags));
}
INTERPOSE_ALSO(open64, open);
INTERPOSE_ALSO(__open_2, open);
INTERPOSE_ALSO(__open64_2, open);

static int flags_of(const char *mode) {
    return *mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR;
}

INTERPOSE(FILE *, fopen, const char *path, const char *mode) {
    char copy[COPY_PATH_SIZE];
    const char *file = choose_file(AT_FDCWD, path, flags_of(mode), copy);
    return path && !file ? NULL : NEXT(fopen)(file, mode);
}
INTERPOSE_ALSO(fopen64, fopen);

INTERPOSE(FILE *, freopen, const char *path, const char *mode, FILE *stream) {
    if (flags_of(mode) != O_RDONLY)
        walk_announce_write(AT_FDCWD, path);
    return NEXT(freopen)(path, mode, stream);
}
INTERPOSE_ALSO(freopen64, freopen);
