#include "files/format_1.h"

#include "files/provider.h"
#include "files/saved_descriptors.h"
#include "files/saved_files.h"
#include "files/streams.h"
#include "state/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_SHOWN = 700 };

// Its path follows.
struct listed_file {
    uint32_t serial;
    int fd;
    int flags;
    bool has_stream;
    bool at_end;
    int64_t position; // negative if the file has none
    int64_t size;
};

struct converted {
    struct buffer descriptors, openings, streams;
    bool has_standard[STDERR_FILENO + 1];
};

static void add_stream(struct converted *converted, uint32_t serial, int fd, int flags) {
    BUFFER_PUSH(&converted->streams, struct saved_stream, serial, fd, flags, .offset = -1);
    buffer_append_sized(&converted->streams, NULL, 0);
    buffer_append_sized(&converted->streams, NULL, 0);
}

// The undo log of format 1 has no notes of what was appended to an open file.
static void cut_back(const struct listed_file *file, const char *stored) {
    char *path = files_real_path(stored);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > file->size && truncate(path, file->size) != 0)
        report_fatal("cannot cut %s back to its size at the checkpoint: %s", path, strerror(errno));
    free(path);
}

static void add_file(struct converted *converted, const struct listed_file *file,
                     struct reader path) {
    bool is_standard = file->fd <= STDERR_FILENO;
    if (is_standard)
        converted->has_standard[file->fd] = true;
    BUFFER_PUSH(&converted->descriptors, struct saved_descriptor, file->fd, file->serial,
                is_standard || file->fd >= FIRST_SHOWN, (file->flags & O_CLOEXEC) != 0);
    BUFFER_PUSH(&converted->openings, struct saved_opening, file->serial, OPENING_FILE, file->flags,
                .position = file->position, .has_stream = file->has_stream);
    BUFFER_PUSH(&converted->openings, struct saved_file, .mode = file->size < 0 ? S_IFCHR : S_IFREG,
                .must_have_size = true, .size = file->size < 0 ? 0 : (uint64_t)file->size);
    buffer_append_sized(&converted->openings, path.at, path.left);
    buffer_append_sized(&converted->openings, NULL, 0);
    buffer_append_sized(&converted->openings, NULL, 0);
    if (file->has_stream || is_standard)
        add_stream(converted, is_standard ? STANDARD_SERIAL(file->fd) : file->serial, file->fd,
                   file_streams_flags_for(file->flags) | (file->at_end ? _IO_EOF_SEEN : 0));
}

static void add_standard(struct converted *converted, int fd) {
    int flags = fd == STDIN_FILENO ? O_RDONLY : O_WRONLY;
    uint32_t serial = STANDARD_SERIAL(fd);
    BUFFER_PUSH(&converted->descriptors, struct saved_descriptor, fd, serial, true, false);
    BUFFER_PUSH(&converted->openings, struct saved_opening, serial, OPENING_STANDARD, flags,
                (uint32_t)fd, .position = -1);
    add_stream(converted, serial, fd, file_streams_standard_flags(fd));
}

void format_1_restore_files(struct reader saved, bool replaying) {
    struct converted converted = {0};
    struct buffer section = {0};
    buffer_append(&section, READER_TAKE(&saved, uint64_t), sizeof(uint64_t));
    while (saved.left) {
        const struct listed_file *file = READER_TAKE(&saved, struct listed_file);
        struct reader path = reader_take_sized(&saved);
        if (!replaying && file->size >= 0 && (file->flags & O_ACCMODE) != O_RDONLY)
            cut_back(file, path.at);
        add_file(&converted, file, path);
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (!converted.has_standard[fd])
            add_standard(&converted, fd);
    for (enum files_part part = 0; part < FILES_PARTS; part++) {
        size_t start = buffer_begin_sized(&section);
        if (part == PART_DESCRIPTORS) {
            buffer_append_sized(&section, converted.descriptors.data, converted.descriptors.size);
            buffer_append(&section, converted.openings.data, converted.openings.size);
        } else if (part == PART_STREAMS) {
            buffer_append(&section, converted.streams.data, converted.streams.size);
        }
        buffer_end_sized(&section, start);
    }
    files_provider.prepare(reader_of(&section), replaying);
    buffer_release(&section);
    buffer_release(&converted.descriptors);
    buffer_release(&converted.openings);
    buffer_release(&converted.streams);
}
