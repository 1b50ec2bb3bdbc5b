// Directory streams. The program's are read whole at the first entry, into the saved heap, so they
// come back with the rest of its memory.
#include "files/touches.h"
#include "libc/file_calls.h"
#include "state/files.h"
#include "state/heap.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(struct dirent) == sizeof(struct dirent64),
               "the functions with 64 must be the same");

// Checkpoints hold this layout.
struct listing {
    char *entries; // as getdents64 gives them; null until they are read
    size_t size;
    size_t position;
    int fd;
};

static struct listing *listing_of(DIR *stream) {
    return heap_contains(stream) ? (struct listing *)stream : NULL;
}

static DIR *list_descriptor(int fd) {
    struct listing *listing = heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, sizeof *listing,
                                                        offsetof(struct listing, size));
    listing->fd = fd;
    return (DIR *)listing;
}

DIR *program_opendir(int directory, const char *path) {
    int fd = program_open(directory, path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC, 0);
    return fd < 0 ? NULL : list_descriptor(fd);
}

RESIL_EXPORT DIR *opendir(const char *path) {
    const struct module *caller = file_call_begin(CALLER, LOOKS);
    return caller && (caller->class == MODULE_PROGRAM || caller->class == MODULE_CXX ||
                      !files_is_of_kernel(path))
               ? program_opendir(AT_FDCWD, path)
               : NEXT(opendir)(path);
}

RESIL_EXPORT DIR *fdopendir(int fd) {
    const struct opening *opening = descriptors_find(fd);
    if (opening && !S_ISDIR(opening->status.st_mode)) {
        errno = ENOTDIR;
        return NULL;
    }
    return opening ? list_descriptor(fd) : NEXT(fdopendir)(fd);
}

static void read_entries(int fd, struct buffer *entries) {
    enum { CHUNK = 32 << 10 };
    IN_RUNTIME;
    char *name = files_name_behind(files_link_to(fd).text);
    if (name)
        touches_note(name, TOUCH_LIST);
    free(name);
    lseek(fd, 0, SEEK_SET);
    for (ssize_t got = 1; got > 0; entries->size -= CHUNK - (size_t)(got > 0 ? got : 0))
        got = getdents64(fd, memset(buffer_extend(entries, CHUNK), 0, CHUNK), CHUNK);
}

static void load(struct listing *listing) {
    int error = errno;
    const struct opening *opening = descriptors_find(listing->fd);
    uint64_t key = opening ? file_call_key_of("readdir", opening) : 0;
    struct buffer live = {0};
    struct reader entries;
    if (!file_call_recall(key, &(long){0}, &entries)) {
        read_entries(listing->fd, &live);
        entries = reader_of(&live);
        file_call_remember(key, 0, entries.at, entries.left);
    }
    // A program may copy a whole struct dirent from the last.
    listing->entries =
        heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, entries.left + sizeof(struct dirent), 0);
    memcpy(listing->entries, entries.at, listing->size = entries.left);
    buffer_release(&live);
    errno = error;
}

RESIL_EXPORT struct dirent *readdir(DIR *stream) {
    struct listing *listing = listing_of(stream);
    if (!listing)
        return NEXT(readdir)(stream);
    if (!listing->entries)
        load(listing);
    if (listing->position >= listing->size)
        return NULL;
    struct dirent *entry = (struct dirent *)(listing->entries + listing->position);
    listing->position += entry->d_reclen;
    return entry;
}
ALSO_NAMED(readdir64, readdir);

RESIL_EXPORT int read_into(DIR *stream, struct dirent *room,
                           struct dirent **result) __asm__("readdir_r");
int read_into(DIR *stream, struct dirent *room, struct dirent **result) {
    const struct dirent *entry = readdir(stream);
    *result = entry
                  ? memcpy(room, entry, offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1)
                  : NULL;
    return 0;
}
ALSO_NAMED(readdir64_r, readdir_r);

static void unload(struct listing *listing) {
    if (listing->entries)
        heap_free(listing->entries);
    *listing = (struct listing){.fd = listing->fd};
}

RESIL_EXPORT void rewinddir(DIR *stream) {
    if (listing_of(stream))
        unload(listing_of(stream));
    else
        NEXT(rewinddir)(stream);
}

RESIL_EXPORT long telldir(DIR *stream) {
    return listing_of(stream) ? (long)listing_of(stream)->position : NEXT(telldir)(stream);
}

RESIL_EXPORT void seekdir(DIR *stream, long position) {
    if (listing_of(stream))
        listing_of(stream)->position = (size_t)position;
    else
        NEXT(seekdir)(stream, position);
}

RESIL_EXPORT int dirfd(DIR *stream) {
    return listing_of(stream) ? listing_of(stream)->fd : NEXT(dirfd)(stream);
}

RESIL_EXPORT int closedir(DIR *stream) {
    struct listing *listing = listing_of(stream);
    if (!listing)
        return NEXT(closedir)(stream);
    int fd = listing->fd;
    unload(listing);
    heap_free(listing);
    return close(fd);
}
