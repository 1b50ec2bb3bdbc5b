#include "state/undo_log.h"

#include "base/report.h"
#include "options/record.h"
#include "state/files.h"
#include "state/touches.h"
#include "store/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { TEXT_LIMIT = 2 * PATH_MAX, NOWHERE = -1 };

void undo_log_use(struct undo_log *log, const char *path) {
    if (log->is_open)
        close(log->fd);
    log->is_open = false;
    log->places.size = 0;
    if (path != log->path)
        snprintf(log->path, sizeof log->path, "%s", path);
}

static uint64_t checksum_of(const struct note *note) {
    return XXH3_64bits(note, offsetof(struct note, checksum));
}

static bool read_note(const struct undo_log *log, off_t at, struct note *note) {
    *note = (struct note){0};
    return pread(log->fd, note, sizeof *note, at) == sizeof *note && note->kind &&
           note->checksum == checksum_of(note) && note->path_size <= TEXT_LIMIT &&
           note->data_size <= INT64_MAX / 2;
}

static off_t size_of(const struct note *note) {
    return (off_t)(sizeof *note + note->path_size + note->data_size);
}

static bool open_log(struct undo_log *log, int creation) {
    if (log->is_open)
        return true;
    log->fd = open(log->path, O_RDWR | O_CLOEXEC | creation, 0600);
    if (log->fd < 0 && !creation)
        log->fd = open(log->path, O_RDONLY | O_CLOEXEC);
    if (log->fd < 0)
        return false;
    log->size = 0;
    for (struct note note; read_note(log, log->size, &note);)
        log->size += size_of(&note);
    return log->is_open = true;
}

static bool write_all(int fd, const void *bytes, size_t size, off_t at) {
    for (ssize_t done; size; size -= (size_t)done, at += done, bytes = (const char *)bytes + done)
        if ((done = pwrite(fd, bytes, size, at)) <= 0)
            return false;
    return true;
}

struct stretch {
    int fd;
    off_t at;
};

// Returns how many bytes there were, or -1. Adds them to `checksum`, in pieces of a fixed size.
static int64_t copy_bytes(struct stretch from, struct stretch to, uint64_t size,
                          uint64_t *checksum) {
    static char chunk[1 << 18];
    uint64_t done = 0;
    for (size_t filled = 0; done < size;) {
        size_t wanted = size - done < sizeof chunk ? size - done : sizeof chunk;
        ssize_t got =
            pread(from.fd, chunk + filled, wanted - filled, from.at + (off_t)(done + filled));
        if (got < 0)
            return -1;
        filled += (size_t)got;
        if (got && filled < wanted)
            continue;
        if (to.fd != NOWHERE && !write_all(to.fd, chunk, filled, to.at + (off_t)done))
            return -1;
        *checksum = filled ? XXH3_64bits_withSeed(chunk, filled, *checksum) : *checksum;
        done += filled;
        filled = 0;
        if (!got)
            break;
    }
    return (int64_t)done;
}

static bool write_data(const struct undo_log *log, struct note *note, const char *path,
                       const char *text) {
    off_t at = log->size + (off_t)(sizeof *note + note->path_size);
    if (text) {
        note->data_size = strlen(text) + 1;
        note->contents_checksum =
            XXH3_64bits_withSeed(text, note->data_size, note->contents_checksum);
        return write_all(log->fd, text, note->data_size, at);
    }
    // What the program cannot read does not matter to it either.
    int fd = note->data_size ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    int64_t copied = fd < 0 ? 0
                            : copy_bytes((struct stretch){fd, (off_t)note->offset},
                                         (struct stretch){log->fd, at}, note->data_size,
                                         &note->contents_checksum);
    note->data_size = (uint64_t)copied;
    if (fd >= 0)
        close(fd);
    return copied >= 0;
}

static bool write_note(const struct undo_log *log, struct note *note, const char *path,
                       const char *text) {
    const char *stored = files_stored_path(path);
    note->path_size = strlen(stored) + 1;
    note->contents_checksum = XXH3_64bits(stored, note->path_size);
    if (!write_all(log->fd, stored, note->path_size, log->size + (off_t)sizeof *note) ||
        !write_data(log, note, path, note->kind == WAS_RENAMED ? files_stored_path(text) : text))
        return false;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    note->time = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
    note->checksum = checksum_of(note);
    return write_all(log->fd, note, sizeof *note, log->size) &&
           (!log->is_durable || fdatasync(log->fd) == 0);
}

static bool cut_at(const struct undo_log *log, off_t size) {
    return ftruncate(log->fd, size) == 0;
}

bool undo_log_append(struct undo_log *log, struct note note, const char *path, const char *text) {
    if (!log->is_open && (!open_log(log, O_CREAT) || !cut_at(log, log->size)))
        return false;
    if (write_note(log, &note, path, text)) {
        log->size += size_of(&note);
        return true;
    }
    int error = errno;
    cut_at(log, log->size);
    errno = error;
    return false;
}

static bool read_text(const struct undo_log *log, off_t at, uint64_t size, char text[TEXT_LIMIT]) {
    return size && size <= TEXT_LIMIT && pread(log->fd, text, size, at) == (ssize_t)size &&
           !text[size - 1];
}

static bool has_sound_contents(const struct undo_log *log, off_t at, const struct note *note) {
    char path[TEXT_LIMIT];
    if (!read_text(log, at + (off_t)sizeof *note, note->path_size, path))
        return false;
    uint64_t checksum = XXH3_64bits(path, note->path_size);
    struct stretch data = {log->fd, at + size_of(note) - (off_t)note->data_size};
    return copy_bytes(data, (struct stretch){NOWHERE, 0}, note->data_size, &checksum) ==
               (int64_t)note->data_size &&
           checksum == note->contents_checksum;
}

void undo_log_load(struct undo_log *log, uint64_t epoch) {
    undo_log_use(log, log->path);
    if (!open_log(log, 0))
        return;
    struct note note;
    bool is_damaged = false;
    off_t at = 0;
    for (; read_note(log, at, &note); at += size_of(&note)) {
        if (note.epoch < epoch)
            continue;
        if (has_sound_contents(log, at, &note))
            BUFFER_PUSH(&log->places, off_t, at);
        else
            is_damaged = true;
    }
    if (is_damaged || note.kind || note.checksum)
        report_warning(true,
                       "%s is damaged, so some files may keep what the program wrote after the "
                       "checkpoint",
                       log->path);
    cut_at(log, at);
}

void undo_log_touch_all(const struct undo_log *log) {
    BUFFER_EACH(&log->places, const off_t, at) {
        struct note note;
        char stored[TEXT_LIMIT];
        if (!read_note(log, *at, &note) ||
            !read_text(log, *at + (off_t)sizeof note, note.path_size, stored))
            continue;
        char *path = files_real_path(stored);
        touches_note(path, TOUCH_CHANGE);
        free(path);
    }
}

static off_t newest_place(const struct undo_log *log) {
    return *BUFFER_AT(&log->places, off_t, BUFFER_COUNT(&log->places, off_t) - 1);
}

int64_t undo_log_newest(const struct undo_log *log) {
    struct note note;
    return log->places.size && read_note(log, newest_place(log), &note) ? note.time : 0;
}

static bool restore_file(const struct note *note, const char *path, struct stretch data) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    // A file that has since been shortened or taken away must not come back as zeros.
    if (!note->data_size && (!exists || (uint64_t)status.st_size <= note->file_size) &&
        (exists || note->file_size))
        return true;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, note->mode & ALLPERMS);
    // If the file cannot be written, the program has not changed it.
    if (fd < 0)
        return errno == EACCES || errno == EROFS;
    bool restored = copy_bytes(data, (struct stretch){fd, (off_t)note->offset}, note->data_size,
                               &(uint64_t){0}) >= 0 &&
                    ftruncate(fd, (off_t)note->file_size) == 0;
    return close(fd) == 0 && restored;
}

// The change may have failed or never been made, and a death may come before the note is dropped.
static bool apply(const struct undo_log *log, const struct note *note, const char *path,
                  off_t data_at) {
    char text[TEXT_LIMIT];
    if (note->kind == WAS_FILE)
        return restore_file(note, path, (struct stretch){log->fd, data_at});
    if (note->kind == WAS_ABSENT)
        return remove(path) == 0 || errno == ENOENT || errno == ENOTEMPTY;
    if (note->kind == WAS_DIRECTORY)
        return mkdir(path, note->mode & ALLPERMS) == 0 || errno == EEXIST;
    if (!read_text(log, data_at, note->data_size, text))
        return false;
    if (note->kind == WAS_LINK)
        return (unlink(path) == 0 || errno == ENOENT) && symlink(text, path) == 0;
    char *new_path = files_real_path(text);
    bool is_back =
        lstat(path, &(struct stat){0}) == 0 || rename(new_path, path) == 0 || errno == ENOENT;
    free(new_path);
    return is_back;
}

void undo_log_apply_newest(struct undo_log *log) {
    off_t at = newest_place(log);
    struct note note;
    char stored[TEXT_LIMIT] = "";
    bool is_read = read_note(log, at, &note) &&
                   read_text(log, at + (off_t)sizeof note, note.path_size, stored);
    char *path = files_real_path(stored);
    if (!is_read || !apply(log, &note, path, at + (off_t)(sizeof note + note.path_size)))
        report_fatal("cannot take %s back to its state at the checkpoint: %s", path,
                     strerror(errno));
    if (log->is_durable)
        catalog_sync(path);
    free(path);
    // A log that cannot be cut is undone again next time, to the same effect.
    if (cut_at(log, at))
        log->size = at;
    log->places.size -= sizeof at;
}

void undo_log_trim(struct undo_log *log, uint64_t epoch) {
    off_t old = 0;
    for (struct note note; log->is_open && read_note(log, old, &note) && note.epoch < epoch;)
        old += size_of(&note);
    if (!old || old < log->size - old)
        return;
    char draft[sizeof log->path + 16];
    snprintf(draft, sizeof draft, "%s" UNDO_DRAFT_SUFFIX, log->path);
    int fd = open(draft, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (copy_bytes((struct stretch){log->fd, old}, (struct stretch){fd, 0},
                   (uint64_t)(log->size - old), &(uint64_t){0}) == log->size - old &&
        (!log->is_durable || fdatasync(fd) == 0) && rename(draft, log->path) == 0) {
        close(log->fd);
        log->fd = fd;
        log->size -= old;
    } else {
        close(fd);
        unlink(draft);
    }
}
