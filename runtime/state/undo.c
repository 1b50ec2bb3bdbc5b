#include "state/undo.h"

#include "base/buffer.h"
#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "state/files.h"
#include "state/foreign.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum note_kind { WAS_ABSENT = 1, WAS_FILE, WAS_DIRECTORY, WAS_LINK, WAS_RENAMED };

// The path follows, and then the data: bytes of the file, a link's target or the new name. This
// part is written last, so a note that a death has cut short has kind 0.
struct note {
    uint32_t kind;
    uint32_t mode;
    uint64_t epoch;
    int64_t time; // after the data was read, so the earliest note of a byte has its old value
    uint64_t file_size;
    uint64_t offset; // of the data in the file
    uint64_t path_size;
    uint64_t data_size;
};

// Of a path, since the checkpoint.
struct known {
    uint64_t size; // bytes past it are new
    bool is_whole; // its notes need no more
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char log_path[PATH_MAX + 32];
static int log_fd = -1;
static off_t log_size;
static uint64_t own_epoch;
static bool active;
static struct map known_paths = MAP_OF(struct known), known_parts = MAP_OF(bool);
static struct buffer places; // of the loaded notes, as off_t

static void forget_known(void) {
    map_release(&known_paths);
    map_release(&known_parts);
}

static void close_log(const char *next_path) {
    if (log_fd >= 0)
        close(log_fd);
    log_fd = -1;
    log_size = 0;
    strncpy(log_path, next_path, sizeof log_path - 1);
    forget_known();
}

void undo_begin(const char *log, uint64_t epoch, bool takes_notes) {
    IN_RUNTIME;
    if (log_fd >= 0)
        unlink(log_path);
    close_log(log);
    own_epoch = epoch;
    active = takes_notes;
}

static void check_written(bool written, const char *path) {
    if (!written)
        report_fatal("cannot keep the old state of %s in %s: %s; run in a directory that has room "
                     "and can be written, or --trust the file if the program never reads it",
                     path, log_path, strerror(errno));
}

static bool write_all(int fd, const void *bytes, size_t size, off_t at) {
    for (ssize_t done; size; size -= (size_t)done, at += done, bytes = (const char *)bytes + done)
        if ((done = pwrite(fd, bytes, size, at)) <= 0)
            return false;
    return true;
}

// Returns how many bytes there were, or -1.
static int64_t copy_bytes(int from, off_t from_at, int to, off_t to_at, uint64_t size) {
    static char chunk[1 << 18];
    uint64_t done = 0;
    while (done < size) {
        ssize_t got = pread(from, chunk, size - done < sizeof chunk ? size - done : sizeof chunk,
                            from_at + (off_t)done);
        if (got < 0 || !write_all(to, chunk, (size_t)got, to_at + (off_t)done))
            return -1;
        if (!got)
            break;
        done += (uint64_t)got;
    }
    return (int64_t)done;
}

// The data is `text`, or else read from the file.
static void write_note(struct note note, const char *path, const char *text) {
    if (log_fd < 0)
        log_fd = open(log_path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    note.path_size = strlen(path) + 1;
    off_t data_at = log_size + (off_t)(sizeof note + note.path_size);
    check_written(log_fd >= 0 &&
                      write_all(log_fd, path, note.path_size, log_size + (off_t)sizeof note),
                  path);
    if (text) {
        note.data_size = strlen(text) + 1;
        check_written(write_all(log_fd, text, note.data_size, data_at), path);
    } else if (note.data_size) {
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        // What the program cannot read does not matter to it either.
        int64_t copied =
            fd < 0 ? 0 : copy_bytes(fd, (off_t)note.offset, log_fd, data_at, note.data_size);
        check_written(copied >= 0, path);
        note.data_size = (uint64_t)copied;
        if (fd >= 0)
            close(fd);
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    note.epoch = own_epoch;
    note.time = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
    check_written(write_all(log_fd, &note, sizeof note, log_size), path);
    log_size = data_at + (off_t)note.data_size;
}

static void note_part(const char *path, uint64_t offset, uint64_t size) {
    bool is_new;
    struct known *known = map_insert(&known_paths, hash_text(path) | 1, &is_new);
    if (!is_new && (known->is_whole || !size || offset >= known->size))
        return;
    struct stat status;
    if (stat(path, &status) != 0) {
        known->is_whole = errno == ENOENT && lstat(path, &status) != 0;
        if (known->is_whole)
            write_note((struct note){.kind = WAS_ABSENT}, path, NULL);
        return;
    }
    if (!S_ISREG(status.st_mode))
        return;
    if (is_new)
        known->size = (uint64_t)status.st_size;
    uint64_t old = offset < known->size ? known->size - offset : 0;
    known->is_whole = size == UINT64_MAX && !offset;
    map_insert(&known_parts, hash_mix(hash_mix(hash_text(path), offset), size) | 1, &is_new);
    if (is_new)
        write_note((struct note){.kind = WAS_FILE,
                                 .mode = status.st_mode,
                                 .file_size = (uint64_t)status.st_size,
                                 .offset = offset,
                                 .data_size = size < old ? size : old},
                   path, NULL);
}

// For a call that acts on a link, not on its target.
static void note_entry(const char *path) {
    struct stat status;
    char target[PATH_MAX] = "";
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        note_part(path, 0, UINT64_MAX);
    else if (S_ISDIR(status.st_mode))
        write_note((struct note){.kind = WAS_DIRECTORY, .mode = status.st_mode}, path, NULL);
    else if (readlink(path, target, sizeof target - 1) > 0)
        write_note((struct note){.kind = WAS_LINK}, path, target);
}

static void note_move(const char *from, const char *to) {
    note_entry(to);
    // A file that is written under one name and then given another needs no note of its own.
    const struct known *known = map_find(&known_paths, hash_text(from) | 1);
    struct stat status;
    if (lstat(from, &status) != 0 || (known && known->is_whole && S_ISREG(status.st_mode)))
        return;
    write_note((struct note){.kind = WAS_RENAMED}, from, to);
    forget_known();
}

enum change { CHANGE_BYTES, CHANGE_ENTRY, CHANGE_NAME };

static void note(enum change change, const char *path, const char *new_path, uint64_t offset,
                 uint64_t size) {
    const char *slash = active ? strrchr(path, '/') : NULL;
    if (!active || foreign_is_trusted(slash ? slash + 1 : path))
        return;
    IN_RUNTIME;
    int error = errno;
    char *full = files_absolute_path(path), *new_full = files_absolute_path(new_path);
    pthread_mutex_lock(&lock);
    if (change == CHANGE_BYTES)
        note_part(full, offset, size);
    else if (change == CHANGE_ENTRY)
        note_entry(full);
    else
        note_move(full, new_full);
    pthread_mutex_unlock(&lock);
    free(new_full);
    free(full);
    errno = error;
}

void undo_note_bytes(const char *path, uint64_t offset, uint64_t size) {
    note(CHANGE_BYTES, path, "/", offset, size);
}

void undo_note_size(const char *path) {
    undo_note_bytes(path, 0, 0);
}

void undo_note_all(const char *path) {
    undo_note_bytes(path, 0, UINT64_MAX);
}

void undo_note_removal(const char *path) {
    note(CHANGE_ENTRY, path, "/", 0, 0);
}

void undo_note_rename(const char *from, const char *to) {
    note(CHANGE_NAME, from, to, 0, 0);
}

static bool read_note(off_t at, struct note *note) {
    return pread(log_fd, note, sizeof *note, at) == sizeof *note && note->kind;
}

void undo_load(const char *log, uint64_t epoch) {
    active = false;
    close_log(log);
    log_fd = open(log_path, O_RDWR | O_CLOEXEC);
    places.size = 0;
    struct note note;
    for (off_t at = 0; log_fd >= 0 && read_note(at, &note) && note.epoch == epoch;
         at += (off_t)(sizeof note + note.path_size + note.data_size))
        BUFFER_PUSH(&places, off_t, at);
}

static off_t newest_place(void) {
    return *BUFFER_AT(&places, off_t, BUFFER_COUNT(&places, off_t) - 1);
}

int64_t undo_newest(void) {
    struct note note;
    return places.size && read_note(newest_place(), &note) ? note.time : 0;
}

static bool restore_file(const struct note *note, const char *path, off_t data_at) {
    struct stat status;
    if (!note->data_size && stat(path, &status) == 0 && (uint64_t)status.st_size == note->file_size)
        return true;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, note->mode & ALLPERMS);
    // If the file cannot be written, the program has not changed it.
    if (fd < 0)
        return errno == EACCES || errno == EROFS;
    bool restored = copy_bytes(log_fd, data_at, fd, (off_t)note->offset, note->data_size) >= 0 &&
                    ftruncate(fd, (off_t)note->file_size) == 0;
    return close(fd) == 0 && restored;
}

// The change may have failed or never been made, and a death may come before the note is dropped.
static bool apply(const struct note *note, const char *path, off_t data_at) {
    char text[2 * PATH_MAX] = "";
    struct stat status;
    if (note->kind == WAS_FILE)
        return restore_file(note, path, data_at);
    if (note->kind == WAS_ABSENT)
        return remove(path) == 0 || errno == ENOENT || errno == ENOTEMPTY;
    if (note->kind == WAS_DIRECTORY)
        return mkdir(path, note->mode & ALLPERMS) == 0 || errno == EEXIST;
    if (pread(log_fd, text, sizeof text - 1, data_at) <= 0)
        return false;
    if (note->kind == WAS_LINK)
        return (unlink(path) == 0 || errno == ENOENT) && symlink(text, path) == 0;
    return lstat(path, &status) == 0 || rename(text, path) == 0 || errno == ENOENT;
}

void undo_apply_newest(void) {
    off_t at = newest_place();
    struct note note;
    char path[2 * PATH_MAX] = "";
    if (!read_note(at, &note) ||
        pread(log_fd, path, sizeof path - 1, at + (off_t)sizeof note) <= 0 ||
        !apply(&note, path, at + (off_t)(sizeof note + note.path_size)) ||
        ftruncate(log_fd, at) != 0)
        report_fatal("cannot take %s back to its state at the checkpoint: %s", path,
                     strerror(errno));
    places.size -= sizeof at;
}
