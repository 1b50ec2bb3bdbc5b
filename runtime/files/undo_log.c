#include "files/undo_log.h"

#include "base/report.h"
#include "files/copy.h"
#include "files/undo_apply.h"
#include "options/record.h"
#include "state/files.h"
#include "store/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { TEXT_LIMIT = 2 * PATH_MAX };

static _Atomic int64_t clock_shift;

int64_t undo_log_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec + clock_shift;
}

void undo_log_hear_time(int64_t time) {
    int64_t lag = time - undo_log_time();
    clock_shift += lag > 0 ? lag : 0;
}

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

static bool write_data(const struct undo_log *log, struct note *note, const char *path,
                       struct reader data) {
    struct file_place place = {log->fd, log->size + (off_t)(sizeof *note + note->path_size)};
    if (data.left) {
        note->data_size = data.left;
        note->contents_checksum = XXH3_64bits_withSeed(data.at, data.left, note->contents_checksum);
        return copy_to_file(place, data.at, data.left);
    }
    // What the program cannot read does not matter to it either.
    int fd = note->data_size ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    int64_t copied = fd < 0 ? 0
                            : copy_between_files((struct file_place){fd, (off_t)note->offset},
                                                 place, note->data_size, &note->contents_checksum);
    note->data_size = (uint64_t)copied;
    if (fd >= 0)
        close(fd);
    return copied >= 0;
}

static bool write_path(const struct undo_log *log, struct note *note, const char *path,
                       const struct stat *status) {
    struct buffer text = {0};
    const char *stored = files_stored_path(path);
    buffer_append(&text, stored, strlen(stored) + 1);
    if (status)
        buffer_append(
            &text,
            &(struct old_status){
                status->st_ino, {status->st_atim, status->st_mtim}, status->st_uid, status->st_gid},
            sizeof(struct old_status));
    note->mode = status ? status->st_mode : 0;
    note->path_size = text.size;
    note->contents_checksum = XXH3_64bits(text.data, text.size);
    bool is_written = copy_to_file((struct file_place){log->fd, log->size + (off_t)sizeof *note},
                                   text.data, text.size);
    buffer_release(&text);
    return is_written;
}

static bool seal(const struct undo_log *log, struct note *note) {
    note->time = undo_log_time();
    note->checksum = checksum_of(note);
    return copy_to_file((struct file_place){log->fd, log->size}, note, sizeof *note) &&
           (!log->is_durable || fdatasync(log->fd) == 0);
}

static bool cut_at(const struct undo_log *log, off_t size) {
    return ftruncate(log->fd, size) == 0;
}

bool undo_log_append(struct undo_log *log, struct note note, const char *path,
                     const struct stat *status, struct reader data) {
    if (!log->is_open && (!open_log(log, O_CREAT) || !cut_at(log, log->size)))
        return false;
    if (write_path(log, &note, path, status) && write_data(log, &note, path, data) &&
        seal(log, &note)) {
        log->size += size_of(&note);
        return true;
    }
    int error = errno;
    cut_at(log, log->size);
    errno = error;
    return false;
}

static bool read_path(const struct undo_log *log, off_t place, struct note *note,
                      char text[TEXT_LIMIT]) {
    return read_note(log, place, note) &&
           pread(log->fd, text, note->path_size, place + (off_t)sizeof *note) ==
               (ssize_t)note->path_size &&
           memchr(text, '\0', note->path_size);
}

bool undo_log_read(const struct undo_log *log, off_t place, struct loaded_note *loaded) {
    char text[TEXT_LIMIT];
    *loaded = (struct loaded_note){.fd = log->fd};
    if (!read_path(log, place, &loaded->note, text))
        return false;
    size_t length = strlen(text) + 1;
    if (loaded->note.path_size == length + sizeof loaded->status)
        memcpy(&loaded->status, text + length, sizeof loaded->status);
    loaded->path = files_real_path(text);
    loaded->data_at = place + (off_t)(sizeof loaded->note + loaded->note.path_size);
    return true;
}

static bool has_sound_contents(const struct undo_log *log, off_t place) {
    char text[TEXT_LIMIT];
    struct note note;
    if (!read_path(log, place, &note, text))
        return false;
    uint64_t checksum = XXH3_64bits(text, note.path_size);
    struct file_place data = {log->fd, place + size_of(&note) - (off_t)note.data_size};
    return copy_between_files(data, (struct file_place){NO_FILE, 0}, note.data_size, &checksum) ==
               (int64_t)note.data_size &&
           checksum == note.contents_checksum;
}

bool undo_log_load(struct undo_log *log, uint64_t epoch) {
    undo_log_use(log, log->path);
    if (!open_log(log, 0))
        return true;
    struct note note;
    bool is_sound = true;
    off_t at = 0;
    for (; read_note(log, at, &note); at += size_of(&note)) {
        if (note.epoch < epoch)
            continue;
        if (has_sound_contents(log, at))
            BUFFER_PUSH(&log->places, off_t, at);
        else
            is_sound = false;
    }
    cut_at(log, at);
    return is_sound && !note.kind && !note.checksum;
}

static off_t newest_place(const struct undo_log *log) {
    return *BUFFER_AT(&log->places, off_t, BUFFER_COUNT(&log->places, off_t) - 1);
}

int64_t undo_log_newest(const struct undo_log *log) {
    struct note note;
    return log->places.size && read_note(log, newest_place(log), &note) ? note.time : 0;
}

void undo_log_apply_newest(struct undo_log *log) {
    struct loaded_note loaded;
    if (!undo_log_read(log, newest_place(log), &loaded) || !undo_apply(&loaded))
        report_fatal("cannot take %s back to its state at the checkpoint: %s",
                     loaded.path ? loaded.path : log->path, strerror(errno));
    if (log->is_durable)
        catalog_sync(loaded.path);
    free(loaded.path);
    undo_log_drop_newest(log);
}

void undo_log_drop_newest(struct undo_log *log) {
    off_t at = newest_place(log);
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
    if (copy_between_files((struct file_place){log->fd, old}, (struct file_place){fd, 0},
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
