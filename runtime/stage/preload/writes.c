// The calls that change a file or a name. Each first has every host stop serving it.
#include "stage/preload/interpose.h"

#include <errno.h>
#include <fcntl.h>

#define CHANGES(type, name, parameters, arguments, ...)                                            \
    INTERPOSE(type, name, LIST parameters) {                                                       \
        __VA_ARGS__;                                                                               \
        return NEXT(name)(LIST arguments);                                                         \
    }
#define AT(directory, path) walk_announce_write(directory, path)
#define HERE(path) AT(AT_FDCWD, path)

// `mkdir -p` tries every directory above, and a mark would take all below one out of the cache.
static void announce_directory(int directory, const char *path) {
    int error = errno;
    char absolute[STAGE_PATH_SIZE];
    struct place place = {.finding = DIRECT};
    if (path && walk_make_absolute(directory, path, absolute))
        walk(absolute, WALK_FOLLOW | WALK_ONLY_DIRECTORY, &place);
    errno = error;
    if (place.finding != FOUND)
        AT(directory, path);
}

// clang-format off
CHANGES(int, creat, (const char *path, mode_t mode), (path, mode), HERE(path))
CHANGES(int, truncate, (const char *path, off_t size), (path, size), HERE(path))
CHANGES(int, unlink, (const char *path), (path), HERE(path))
CHANGES(int, remove, (const char *path), (path), HERE(path))
CHANGES(int, rmdir, (const char *path), (path), HERE(path))
CHANGES(int, unlinkat, (int at, const char *path, int flags), (at, path, flags), AT(at, path))
CHANGES(int, mkdir, (const char *path, mode_t mode), (path, mode),
        announce_directory(AT_FDCWD, path))
CHANGES(int, mkdirat, (int at, const char *path, mode_t mode), (at, path, mode),
        announce_directory(at, path))
CHANGES(int, mkfifo, (const char *path, mode_t mode), (path, mode), HERE(path))
CHANGES(int, rename, (const char *from, const char *to), (from, to), HERE(from), HERE(to))
CHANGES(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to),
        AT(a, from), AT(b, to))
CHANGES(int, renameat2, (int a, const char *from, int b, const char *to, unsigned flags),
        (a, from, b, to, flags), AT(a, from), AT(b, to))
CHANGES(int, link, (const char *from, const char *to), (from, to), HERE(from), HERE(to))
CHANGES(int, linkat, (int a, const char *from, int b, const char *to, int flags),
        (a, from, b, to, flags), AT(a, from), AT(b, to))
CHANGES(int, symlink, (const char *target, const char *path), (target, path), HERE(path))
CHANGES(int, symlinkat, (const char *target, int at, const char *path), (target, at, path),
        AT(at, path))
CHANGES(int, chmod, (const char *path, mode_t mode), (path, mode), HERE(path))
CHANGES(int, fchmodat, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags),
        AT(at, path))
CHANGES(int, utime, (const char *path, const void *times), (path, times), HERE(path))
CHANGES(int, utimes, (const char *path, const void *times), (path, times), HERE(path))
CHANGES(int, utimensat, (int at, const char *path, const void *times, int flags),
        (at, path, times, flags), AT(at, path))
CHANGES(int, mkstemp, (char *path), (path), HERE(path))
CHANGES(int, mkostemp, (char *path, int flags), (path, flags), HERE(path))
CHANGES(int, mkstemps, (char *path, int tail), (path, tail), HERE(path))
CHANGES(int, mkostemps, (char *path, int tail, int flags), (path, tail, flags), HERE(path))
CHANGES(char *, mkdtemp, (char *path), (path), HERE(path))
CHANGES(int, posix_spawn_file_actions_addopen,
        (void *actions, int file, const char *path, int flags, mode_t mode),
        (actions, file, path, flags, mode), HERE(flags & O_ACCMODE ? path : NULL))
// clang-format on

INTERPOSE_ALSO(creat64, creat);
INTERPOSE_ALSO(truncate64, truncate);
INTERPOSE_ALSO(mkstemp64, mkstemp);
INTERPOSE_ALSO(mkostemp64, mkostemp);
INTERPOSE_ALSO(mkstemps64, mkstemps);
INTERPOSE_ALSO(mkostemps64, mkostemps);
