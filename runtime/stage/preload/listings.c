// Directory streams that read a listing of the index, in the file system's own order.
#include "stage/preload/interpose.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STREAMS = 8 };

static struct stream {
    const struct entry *_Atomic listing; // NULL if the stream is free
    size_t position;
    int descriptor; // opened only for `dirfd`
    struct dirent current;
} streams[STREAMS];

static struct stream *as_own(DIR *directory) {
    return (uintptr_t)directory - (uintptr_t)streams < sizeof streams ? (struct stream *)directory
                                                                      : NULL;
}

INTERPOSE(DIR *, opendir, const char *path) {
    struct place place;
    if (interpose_find(AT_FDCWD, path, TO_EXAMINE, true, &place) == MISSING)
        return NULL;
    const struct entry *listing = place.finding == FOUND && S_ISDIR(place.status->st_mode)
                                      ? client_fetch(SUBJECT_LISTING, place.path)
                                      : NULL;
    for (int i = 0; listing && listing->finding == FOUND && i < STREAMS; i++)
        if (atomic_compare_exchange_strong(&streams[i].listing, &(const struct entry *){NULL},
                                           listing)) {
            streams[i].position = 0;
            streams[i].descriptor = -1;
            return (DIR *)&streams[i];
        }
    return NEXT(opendir)(path);
}

INTERPOSE(struct dirent *, readdir, DIR *directory) {
    struct stream *stream = as_own(directory);
    if (!stream)
        return NEXT(readdir)(directory);
    const struct listing *listing = entry_value(stream->listing);
    if (stream->position >= listing->count)
        return NULL;
    const struct listed_name *name = &listing->names[stream->position++];
    stream->current = (struct dirent){.d_ino = name->inode,
                                      .d_off = (off_t)stream->position,
                                      .d_reclen = sizeof stream->current,
                                      .d_type = name->type};
    stpcpy(stream->current.d_name, (const char *)listing + name->offset);
    return &stream->current;
}
INTERPOSE_ALSO(readdir64, readdir);

INTERPOSE(int, readdir_r, DIR *directory, struct dirent *room, struct dirent **found) {
    if (!as_own(directory))
        return NEXT(readdir_r)(directory, room, found);
    const struct dirent *next = staged_readdir(directory);
    *found = next ? memcpy(room, next, (size_t)(strchr(next->d_name, 0) + 1 - (const char *)next))
                  : NULL;
    return 0;
}
INTERPOSE_ALSO(readdir64_r, readdir_r);

INTERPOSE(long, telldir, DIR *directory) {
    return as_own(directory) ? (long)as_own(directory)->position : NEXT(telldir)(directory);
}

INTERPOSE(void, seekdir, DIR *directory, long position) {
    if (as_own(directory))
        as_own(directory)->position = (size_t)position;
    else
        NEXT(seekdir)(directory, position);
}

INTERPOSE(void, rewinddir, DIR *directory) {
    if (as_own(directory))
        staged_seekdir(directory, 0);
    else
        NEXT(rewinddir)(directory);
}

INTERPOSE(int, dirfd, DIR *directory) {
    struct stream *stream = as_own(directory);
    if (!stream)
        return NEXT(dirfd)(directory);
    const struct entry *listing = stream->listing;
    if (stream->descriptor < 0)
        stream->descriptor =
            (int)syscall(SYS_openat, AT_FDCWD, listing->key, O_DIRECTORY | O_CLOEXEC);
    return stream->descriptor;
}

INTERPOSE(int, closedir, DIR *directory) {
    struct stream *stream = as_own(directory);
    if (!stream)
        return NEXT(closedir)(directory);
    if (stream->descriptor >= 0)
        syscall(SYS_close, stream->descriptor);
    stream->listing = NULL;
    return 0;
}
