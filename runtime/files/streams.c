#include "files/streams.h"

#include "base/context.h"
#include "base/map.h"
#include "files/cookies.h"
#include "files/descriptors.h"
#include "files/saved_descriptors.h"
#include "state/slots.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

// From glibc's libio.h. Old programs have them compiled in, so they cannot change.
enum {
    UNBUFFERED = 0x2,
    NO_READS = 0x4,
    NO_WRITES = 0x8,
    IN_BACKUP = 0x100,
    LINE_BUFFERED = 0x200,
    TIED = 0x400,
    PUTTING = 0x800,
    APPENDING = 0x1000,
    SAVED_FLAGS = UNBUFFERED | NO_READS | NO_WRITES | _IO_EOF_SEEN | _IO_ERR_SEEN | LINE_BUFFERED |
                  TIED | PUTTING | APPENDING,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map streams = MAP_OF(struct stream);

#define EACH_STREAM(map, stream)                                                                   \
    for (size_t cursor = 0, more = 1; more; more = 0)                                              \
        for (struct stream * (stream); ((stream) = map_next((map), &cursor));)

static void insert(struct stream stream) {
    pthread_mutex_lock(&lock);
    *(struct stream *)map_insert(&streams, (uintptr_t)stream.file, NULL) = stream;
    pthread_mutex_unlock(&lock);
}

void file_streams_start(void) {
    FILE *files[] = {stdin, stdout, stderr};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        insert((struct stream){.file = files[fd], .serial = STANDARD_SERIAL(fd)});
}

void file_streams_add(struct stream stream) {
    struct opening *opening = descriptors_find(stream.file->_fileno);
    bool is_first = opening && !opening->has_stream && opening->kind != OPENING_STANDARD;
    if (!stream.serial)
        stream.serial = is_first ? opening->serial : ++descriptors_serial;
    if (opening)
        opening->has_stream = true;
    insert(stream);
}

struct stream file_streams_remove(FILE *file) {
    pthread_mutex_lock(&lock);
    const struct stream *known = map_find(&streams, (uintptr_t)file);
    struct stream stream = known ? *known : (struct stream){0};
    map_remove(&streams, (uintptr_t)file);
    pthread_mutex_unlock(&lock);
    return stream;
}

uint32_t file_streams_serial_of(const void *file) {
    pthread_mutex_lock(&lock);
    const struct stream *known = file ? map_find(&streams, (uintptr_t)file) : NULL;
    uint32_t serial = known ? known->serial : 0;
    pthread_mutex_unlock(&lock);
    return serial;
}

static struct stream *find_in(const struct map *map, uint32_t serial) {
    EACH_STREAM(map, stream)
        if (stream->serial == serial)
            return stream;
    return NULL;
}

FILE *file_streams_by_serial(uint32_t serial) {
    const struct stream *stream = find_in(&streams, serial);
    return stream ? stream->file : NULL;
}

off_t file_streams_read_ahead(int fd) {
    EACH_STREAM(&streams, stream)
        if (stream->file->_fileno == fd)
            return stream->file->_IO_read_end - stream->file->_IO_read_ptr;
    return 0;
}

int file_streams_flags_for(int flags) {
    int access = flags & O_ACCMODE;
    return TIED |
           (access == O_RDONLY   ? NO_WRITES
            : access == O_WRONLY ? NO_READS
                                 : 0) |
           (flags & O_APPEND ? APPENDING : 0);
}

int file_streams_standard_flags(int fd) {
    return file_streams_flags_for(fd == STDIN_FILENO ? O_RDONLY : O_WRONLY) |
           (fd == STDERR_FILENO ? UNBUFFERED : 0);
}

// The buffers of a wide stream are out of sight, so they are emptied.
void file_streams_audit(struct problem *problem) {
    EACH_STREAM(&streams, stream) {
        if (stream->is_unsaved)
            problem_set(problem,
                        "a stream from open_wmemstream is open at the head of the loop; close "
                        "it in the iteration that opens it, or use open_memstream");
        else if (stream->file->_mode > 0)
            fflush(stream->file);
    }
}

static void save_buffer(struct buffer *image, struct saved_stream *entry, const FILE *file) {
    // While pushed-back bytes are read, the pointers for reading are set aside.
    bool in_backup = file->_flags & IN_BACKUP;
    const char *base = file->_IO_buf_base, *used = base;
    const char *pointers[] = {in_backup ? file->_IO_save_base : file->_IO_read_base,
                              in_backup ? file->_IO_save_base : file->_IO_read_ptr,
                              in_backup ? file->_IO_save_end : file->_IO_read_end,
                              file->_IO_write_base,
                              file->_IO_write_ptr,
                              file->_IO_write_end};
    enum { READ_END_AT = 2, WRITE_NEXT_AT = 4 };
    for (size_t i = 0; base && file->_mode <= 0 && i < sizeof pointers / sizeof *pointers; i++) {
        entry->pointers[i] = pointers[i] ? (uint64_t)(pointers[i] - base) : 0;
        if ((i == READ_END_AT || i == WRITE_NEXT_AT) && pointers[i] > used)
            used = pointers[i];
    }
    entry->buffer_size = (uint64_t)(file->_IO_buf_end - base);
    buffer_append(image, entry, sizeof *entry);
    buffer_append_sized(image, base, (size_t)(used - base));
    buffer_append_sized(
        image, file->_IO_read_ptr,
        in_backup && file->_mode <= 0 ? (size_t)(file->_IO_read_end - file->_IO_read_ptr) : 0);
}

void file_streams_save(struct buffer *image) {
    EACH_STREAM(&streams, stream) {
        const FILE *file = stream->file;
        struct saved_stream entry = {.serial = stream->serial,
                                     .fd = file->_fileno,
                                     .flags = file->_flags & SAVED_FLAGS,
                                     .orientation = file->_mode,
                                     .child = stream->child,
                                     .slot = slots_number_of(file),
                                     .cookie = (uintptr_t)stream->cookie,
                                     .offset = file->_offset};
        save_buffer(image, &entry, file);
    }
}

void file_streams_detach(void) {
    EACH_STREAM(&streams, stream) {
        const struct opening *opening = descriptors_find(stream->file->_fileno);
        __fpurge(stream->file);
        if (opening && (opening->kind != OPENING_UNSAVED || opening->stands_for))
            stream->file->_fileno = -1;
    }
}

// A library that is not saved may know the address of `old`, so the new stream takes its place.
static FILE *make_blank(FILE *old, uint32_t slot) {
    PLACING(old ? SLOT_NONE : SLOT_OF_STREAM, slot);
    if (old)
        old->_fileno = open("/dev/null", O_RDWR | O_CLOEXEC);
    FILE *file = old ? NEXT(freopen)("/dev/null", "r+", old) : NEXT(fopen)("/dev/null", "r+");
    if (!file)
        report_fatal("cannot give the program its streams back: %s; raise `ulimit -n`",
                     strerror(errno));
    close(file->_fileno);
    return file;
}

static void restore_buffer(FILE *file, const struct saved_stream *entry, struct reader bytes,
                           struct reader pushed_back) {
    if (entry->flags & UNBUFFERED) {
        file_streams_give_buffer(file, file->_shortbuf, file->_shortbuf + 1, false);
    } else if (entry->buffer_size && entry->orientation <= 0) {
        char *buffer = checked_calloc(entry->buffer_size, 1);
        file_streams_give_buffer(file, buffer, buffer + entry->buffer_size, true);
    }
    char *base = file->_IO_buf_base;
    char **pointers[] = {&file->_IO_read_base,  &file->_IO_read_ptr,  &file->_IO_read_end,
                         &file->_IO_write_base, &file->_IO_write_ptr, &file->_IO_write_end};
    for (size_t i = 0; base && i < sizeof pointers / sizeof *pointers; i++)
        *pointers[i] = base + entry->pointers[i];
    if (base && bytes.left)
        memcpy(base, bytes.at, bytes.left);
    int flags = entry->flags & ~(entry->orientation > 0 ? PUTTING : 0);
    file->_flags = (file->_flags & ~SAVED_FLAGS) | flags;
    file->_offset = entry->offset;
    file->_mode = entry->orientation < 0 ? -1 : 0;
    while (pushed_back.left)
        ungetc((unsigned char)pushed_back.at[--pushed_back.left], file);
}

static bool may_serve(const struct stream *old, const struct saved_stream *entry) {
    return old && !old->cookie && !old->is_unsaved && !entry->cookie &&
           (!entry->slot || entry->slot == slots_number_of(old->file));
}

// Comes first, since a stream that is opened anew may need the slot of one of these.
static void close_needless(struct reader saved, struct map *before) {
    struct map needed = MAP_OF(bool);
    for (; saved.left; reader_take_sized(&saved), reader_take_sized(&saved)) {
        const struct saved_stream *entry = READER_TAKE(&saved, struct saved_stream);
        if (may_serve(find_in(before, entry->serial), entry))
            map_insert(&needed, entry->serial, NULL);
    }
    EACH_STREAM(before, stream) {
        if (map_find(&needed, stream->serial))
            continue;
        stream->serial = 0;
        if (stream->cookie)
            cookie_discard(stream->file);
        else
            NEXT(fclose)(stream->file);
    }
    map_release(&needed);
}

static FILE *restore_file(const struct saved_stream *entry, struct map *before) {
    struct stream *old = find_in(before, entry->serial);
    FILE *file = old ? old->file : NULL;
    if (entry->cookie)
        return cookie_open((struct cookie *)entry->cookie, "r+", entry->slot);
    // Its descriptor is one that the user has vouched for.
    if (file && file->_fileno >= 0)
        return file;
    file = make_blank(file, entry->slot);
    file->_fileno = descriptors_restored_number(entry->fd);
    return file;
}

void file_streams_restore(struct reader saved) {
    struct map before = streams;
    streams = (struct map)MAP_OF(struct stream);
    close_needless(saved, &before);
    while (saved.left) {
        const struct saved_stream *entry = READER_TAKE(&saved, struct saved_stream);
        struct reader bytes = reader_take_sized(&saved), pushed_back = reader_take_sized(&saved);
        FILE *file = restore_file(entry, &before);
        restore_buffer(file, entry, bytes, pushed_back);
        insert((struct stream){file, entry->serial, entry->child, (struct cookie *)entry->cookie,
                               false});
    }
    map_release(&before);
}

void file_streams_orient(struct reader saved) {
    while (saved.left) {
        const struct saved_stream *entry = READER_TAKE(&saved, struct saved_stream);
        reader_take_sized(&saved);
        reader_take_sized(&saved);
        if (entry->orientation > 0)
            fwide(file_streams_by_serial(entry->serial), 1);
    }
}
