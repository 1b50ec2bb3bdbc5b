#include "files/undo_log.h"

#include "base/context.h"
#include "base/report.h"
#include "files/copy.h"
#include "files/undo_apply.h"
#include "files/write_guard.h"
#include "options/record.h"
#include "state/files.h"
#include "store/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { TEXT_LIMIT = 2 * PATH_MAX, ALIGNMENT = 8 };
// A window reaches into the next, so that no claim lies across its end.
enum { WINDOW_STEP = 1 << 20, WINDOW_SIZE = WINDOW_STEP + (64 << 10) };

struct window {
    char *start;
    off_t offset; // negative while it is unused
};

static _Atomic int64_t clock_shift;

int64_t undo_log_time(void) {
    return claims_time() + clock_shift;
}

void undo_log_hear_time(int64_t time) {
    int64_t lag = time - undo_log_time();
    clock_shift += lag > 0 ? lag : 0;
}

// Another thread may be about to write a claim, so the addresses stay valid.
static void close_windows(struct undo_log *log) {
    BUFFER_EACH(&log->windows, struct window, window) {
        if (window->offset >= 0 &&
            mmap(window->start, WINDOW_SIZE, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
            report_fatal("cannot let go of %s: %s", log->path, strerror(errno));
        window->offset = -1;
    }
}

static void *map_at(struct undo_log *log, off_t at) {
    off_t offset = at / WINDOW_STEP * WINDOW_STEP;
    struct window *unused = NULL;
    BUFFER_EACH(&log->windows, struct window, window) {
        if (window->offset == offset)
            return window->start + (at - offset);
        unused = window->offset < 0 ? window : unused;
    }
    char *start = mmap(unused ? unused->start : NULL, WINDOW_SIZE, PROT_READ | PROT_WRITE,
                       MAP_SHARED | (unused ? MAP_FIXED : 0), log->fd, offset);
    if (start == MAP_FAILED)
        return NULL;
    *(unused ? unused : (struct window *)buffer_extend(&log->windows, sizeof *unused)) =
        (struct window){start, offset};
    return start + (at - offset);
}

void undo_log_use(struct undo_log *log, const char *path) {
    close_windows(log);
    if (log->is_open)
        close(log->fd);
    log->is_open = log->is_appending = log->has_heading = false;
    log->heading = (struct log_heading){0};
    log->places.size = log->claims.size = 0;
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

static off_t aligned(off_t at) {
    return (at + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

// The heading's path is empty.
static off_t heading_place(void) {
    return aligned(sizeof(struct note) + 1);
}

static uint64_t checksum_of_heading(const struct log_heading *heading) {
    return XXH3_64bits(heading, offsetof(struct log_heading, checksum));
}

static bool write_heading(struct undo_log *log) {
    log->heading.checksum = checksum_of_heading(&log->heading);
    return !log->has_heading || copy_to_file((struct file_place){log->fd, heading_place()},
                                             &log->heading, sizeof log->heading);
}

static bool open_log(struct undo_log *log, int creation) {
    if (log->is_open)
        return true;
    log->fd = open(log->path, O_RDWR | O_CLOEXEC | creation, 0600);
    if (log->fd < 0)
        log->fd = open(log->path, O_RDONLY | O_CLOEXEC);
    if (log->fd < 0)
        return false;
    log->size = 0;
    for (struct note note; read_note(log, log->size, &note); log->size += size_of(&note))
        if (note.kind == IS_HEADING)
            log->has_heading = copy_from_file((struct file_place){log->fd, heading_place()},
                                              &log->heading, sizeof log->heading) > 0;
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

static bool is_mutable(const struct note *note) {
    return note->kind == IS_HEADING || note->kind == IS_CLAIM;
}

static bool cut_at(struct undo_log *log, off_t size) {
    if (log->heading.size > (uint64_t)size) {
        log->heading.size = (uint64_t)size;
        write_heading(log);
    }
    guard_write();
    return ftruncate(log->fd, size) == 0;
}

// A claim need not reach the disk before the change does.
static bool seal(struct undo_log *log, struct note *note) {
    note->time = undo_log_time();
    note->checksum = checksum_of(note);
    if (!copy_to_file((struct file_place){log->fd, log->size}, note, sizeof *note))
        return false;
    if (!log->is_durable || is_mutable(note))
        return true;
    if (fdatasync(log->fd) != 0)
        return false;
    log->heading.size = (uint64_t)(log->size + size_of(note));
    return write_heading(log);
}

static bool append(struct undo_log *log, struct note note, const char *path,
                   const struct stat *status, struct reader data) {
    bool is_written = write_path(log, &note, path, status);
    uint64_t checksum_of_path = note.contents_checksum;
    is_written = is_written && write_data(log, &note, path, data);
    note.contents_checksum = is_mutable(&note) ? checksum_of_path : note.contents_checksum;
    if (is_written && seal(log, &note)) {
        log->size += size_of(&note);
        return true;
    }
    int error = errno;
    cut_at(log, log->size);
    errno = error;
    return false;
}

// What follows it will keep its alignment, if it comes from the offset `next`.
static bool add_heading(struct undo_log *log, off_t next) {
    static const char zeros[sizeof(struct log_heading) + 2 * ALIGNMENT];
    size_t size = (size_t)(heading_place() + next % ALIGNMENT) + sizeof(struct log_heading) -
                  sizeof(struct note) - 1;
    struct stat own;
    log->has_heading = fstat(log->fd, &own) == 0 && append(log, (struct note){.kind = IS_HEADING},
                                                           "", NULL, (struct reader){zeros, size});
    log->heading.size = (uint64_t)log->size;
    log->heading.inode = own.st_ino;
    log->heading.node = context_node();
    log->heading.created_at = log->heading.created_at ? log->heading.created_at : claims_time();
    return log->has_heading && write_heading(log);
}

// Puts a new file in its place, with a heading and the notes from the offset `first` on.
static bool rewrite(struct undo_log *log, off_t first) {
    char path[sizeof log->path + 16];
    snprintf(path, sizeof path, "%s" UNDO_DRAFT_SUFFIX, log->path);
    struct undo_log draft = {.fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                             .heading = log->heading};
    off_t rest = log->size - first;
    bool is_written = draft.fd >= 0 && add_heading(&draft, first) &&
                      copy_between_files((struct file_place){log->fd, first},
                                         (struct file_place){draft.fd, draft.size}, (uint64_t)rest,
                                         &(uint64_t){0}) == rest;
    draft.heading.size = (uint64_t)(draft.size + rest);
    is_written =
        is_written && write_heading(&draft) && (!log->is_durable || fdatasync(draft.fd) == 0);
    guard_write();
    if (!is_written || rename(path, log->path) != 0) {
        int error = errno;
        close(draft.fd);
        unlink(path);
        errno = error;
        return false;
    }
    close_windows(log);
    close(log->fd);
    log->fd = draft.fd;
    log->size = draft.size + rest;
    log->heading = draft.heading;
    return log->has_heading = true;
}

bool undo_log_create(struct undo_log *log, uint64_t epoch) {
    if (log->is_appending)
        return true;
    if (!open_log(log, O_CREAT) || !cut_at(log, log->size))
        return false;
    if (!log->size)
        log->heading.usable_from =
            epoch > log->heading.usable_from ? epoch : log->heading.usable_from;
    struct stat own;
    if (!log->has_heading && !(log->size ? rewrite(log, 0) : add_heading(log, 0)))
        return false;
    log->heading.node = context_node();
    log->heading.inode = fstat(log->fd, &own) == 0 ? own.st_ino : 0;
    return log->is_appending = write_heading(log);
}

// The log lies in a folder of the directory of checkpoints.
static struct path_text stale_mark(const struct undo_log *log, bool is_in_home) {
    struct path_text mark;
    snprintf(mark.text, sizeof mark.text, "%s", log->path);
    for (int level = 0; level < 3 && strrchr(mark.text, '/'); level++)
        *strrchr(mark.text, '/') = '\0';
    if (is_in_home)
        snprintf(mark.text, sizeof mark.text, "%s", files_home());
    snprintf(strchr(mark.text, '\0'), 64, "/resil-outdated-checkpoints-%llx",
             (unsigned long long)log->heading.created_at);
    return mark;
}

static bool has_stale_mark(const struct undo_log *log) {
    return access(stale_mark(log, false).text, F_OK) == 0 ||
           access(stale_mark(log, true).text, F_OK) == 0;
}

bool undo_log_give_up_before(struct undo_log *log, uint64_t epoch) {
    bool exists = open_log(log, 0);
    log->heading.usable_from = epoch;
    if (!exists || (log->has_heading && write_heading(log) && fdatasync(log->fd) == 0))
        return true;
    if (!log->size)
        return true; // it will be taken for damaged
    return mknod(stale_mark(log, false).text, S_IFREG | 0600, 0) == 0 || errno == EEXIST ||
           mknod(stale_mark(log, true).text, S_IFREG | 0600, 0) == 0 || errno == EEXIST;
}

bool undo_log_append(struct undo_log *log, struct note note, const char *path,
                     const struct stat *status, struct reader data) {
    return undo_log_create(log, note.epoch) && append(log, note, path, status, data);
}

struct claim *undo_log_add_claim(struct undo_log *log, uint64_t epoch, const char *path) {
    static const char zeros[sizeof(struct claim) + ALIGNMENT];
    if (!undo_log_append(log, (struct note){.kind = IS_CLAIM, .epoch = epoch}, path, NULL,
                         (struct reader){zeros, sizeof zeros}))
        return NULL;
    return map_at(log, aligned(log->size - (off_t)sizeof zeros));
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

bool undo_log_read_claim(const struct loaded_note *loaded, struct claim *claim) {
    return copy_from_file((struct file_place){loaded->fd, aligned(loaded->data_at)}, claim,
                          sizeof *claim) == sizeof *claim &&
           claim->after;
}

static bool has_sound_contents(const struct undo_log *log, off_t place) {
    char text[TEXT_LIMIT];
    struct note note;
    if (!read_path(log, place, &note, text))
        return false;
    uint64_t checksum = XXH3_64bits(text, note.path_size);
    if (is_mutable(&note))
        return checksum == note.contents_checksum;
    struct file_place data = {log->fd, place + size_of(&note) - (off_t)note.data_size};
    return copy_between_files(data, (struct file_place){NO_FILE, 0}, note.data_size, &checksum) ==
               (int64_t)note.data_size &&
           checksum == note.contents_checksum;
}

enum log_state undo_log_load(struct undo_log *log, uint64_t epoch) {
    undo_log_use(log, log->path);
    struct stat file;
    if (!open_log(log, 0) || fstat(log->fd, &file) != 0)
        return LOG_MISSING;
    struct note note;
    bool is_sound = log->size || !log->is_durable;
    log->first_loaded = log->size;
    off_t at = 0;
    for (; read_note(log, at, &note); at += size_of(&note)) {
        if (note.epoch < epoch || note.kind == IS_HEADING)
            continue;
        log->first_loaded = at < log->first_loaded ? at : log->first_loaded;
        if (has_sound_contents(log, at))
            BUFFER_PUSH(note.kind == IS_CLAIM ? &log->claims : &log->places, off_t, at);
        else
            is_sound = false;
    }
    // A death may have come between the heading's note and its data.
    bool has_figures = log->has_heading && (log->heading.checksum || log->is_durable);
    if (!is_sound || note.kind || note.checksum || log->size > file.st_size ||
        log->heading.size > (uint64_t)log->size ||
        (has_figures && log->heading.checksum != checksum_of_heading(&log->heading)))
        return LOG_DAMAGED;
    return epoch < log->heading.usable_from || (log->is_durable && has_stale_mark(log))
               ? LOG_INCOMPLETE
               : LOG_SOUND;
}

static off_t newest_place(const struct undo_log *log) {
    return *BUFFER_AT(&log->places, off_t, BUFFER_COUNT(&log->places, off_t) - 1);
}

int64_t undo_log_newest(const struct undo_log *log) {
    struct note note;
    return log->places.size && read_note(log, newest_place(log), &note) ? note.time : 0;
}

void undo_log_apply_newest(struct undo_log *log, bool (*spares)(const char *path)) {
    struct loaded_note loaded;
    if (!undo_log_read(log, newest_place(log), &loaded) ||
        !((spares && spares(loaded.path)) || undo_apply(&loaded)))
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

void undo_log_begin_undoing(struct undo_log *log) {
    log->heading.is_undoing = true;
    if (log->is_open)
        write_heading(log);
}

void undo_log_end_undoing(struct undo_log *log) {
    if (!log->is_open)
        return;
    off_t end = log->places.size || log->first_loaded > log->size ? log->size : log->first_loaded;
    if (cut_at(log, end))
        log->size = end;
    log->heading.is_undoing = false;
    log->heading.undone_at = claims_time();
    write_heading(log);
}

bool undo_log_trim(struct undo_log *log, uint64_t epoch) {
    off_t first = 0, old = 0;
    for (struct note note; log->is_open && read_note(log, old, &note) &&
                           (note.epoch < epoch || note.kind == IS_HEADING);) {
        old += size_of(&note);
        first = note.kind == IS_HEADING ? old : first;
    }
    return old > first && old - first >= log->size - old && rewrite(log, old);
}
