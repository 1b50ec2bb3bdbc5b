#include "state/undo.h"

#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "state/files.h"
#include "state/foreign.h"
#include "state/touches.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Of a path, since the checkpoint.
struct known {
    uint64_t size; // bytes past it are new
    bool is_whole; // its notes need no more
};

struct keeper {
    struct undo_log log;
    uint64_t epoch;
    bool is_active;
    bool has_warned;
    struct map known_paths, known_parts;
    struct buffer changed;
};

#define KEEPER(durable)                                                                            \
    {.log.is_durable = (durable), .known_paths = MAP_OF(struct known), .known_parts = MAP_OF(bool)}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct keeper keepers[UNDO_LEVELS] = {
    [UNDO_RECENT] = KEEPER(false), [UNDO_LASTING] = KEEPER(true)};

static void forget_known(struct keeper *keeper) {
    map_release(&keeper->known_paths);
    map_release(&keeper->known_parts);
}

void undo_begin(enum undo_level level, const char *log, uint64_t epoch) {
    IN_RUNTIME;
    struct keeper *keeper = &keepers[level];
    if (level == UNDO_RECENT && keeper->log.is_open)
        unlink(keeper->log.path);
    if (level == UNDO_RECENT || !log || strcmp(log, keeper->log.path) != 0)
        undo_log_use(&keeper->log, log ? log : "");
    forget_known(keeper);
    keeper->changed.size = 0;
    keeper->epoch = epoch;
    keeper->is_active = log;
}

void undo_extend(uint64_t epoch) {
    IN_RUNTIME;
    struct keeper *keeper = &keepers[UNDO_RECENT];
    undo_log_trim(&keeper->log, keeper->epoch);
    forget_known(keeper);
    keeper->epoch = epoch;
}

struct undo_log *undo_load(enum undo_level level, const char *log, uint64_t epoch) {
    struct keeper *keeper = &keepers[level];
    keeper->is_active = false;
    undo_log_use(&keeper->log, log);
    undo_log_load(&keeper->log, epoch);
    return &keeper->log;
}

void undo_trim(uint64_t oldest) {
    undo_log_trim(&keepers[UNDO_LASTING].log, oldest);
}

void undo_list_changed(struct buffer *paths) {
    buffer_append(paths, keepers[UNDO_LASTING].changed.data, keepers[UNDO_LASTING].changed.size);
}

// A full disk under the checkpoints must not end the job.
static void write_note(struct keeper *keeper, struct note note, const char *path,
                       const char *text) {
    note.epoch = keeper->epoch;
    if (undo_log_append(&keeper->log, note, path, text))
        return;
    if (!keeper->log.is_durable)
        report_fatal("cannot keep the old state of %s in %s: %s; run in a directory that has room "
                     "and can be written, or --trust the file if the program never reads it",
                     path, keeper->log.path, strerror(errno));
    report_warning(!keeper->has_warned,
                   "cannot keep the old state of %s in %s: %s; a resume from an earlier checkpoint "
                   "will not take this change back",
                   path, keeper->log.path, strerror(errno));
    keeper->has_warned = true;
}

static void list_as_changed(struct keeper *keeper, const char *path) {
    if (keeper->log.is_durable)
        buffer_append(&keeper->changed, path, strlen(path) + 1);
}

static void note_part(struct keeper *keeper, const char *path, uint64_t offset, uint64_t size) {
    bool is_new;
    struct known *known = map_insert(&keeper->known_paths, hash_text(path) | 1, &is_new);
    if (is_new)
        list_as_changed(keeper, path);
    if (!is_new && (known->is_whole || !size || offset >= known->size))
        return;
    struct stat status;
    if (stat(path, &status) != 0) {
        known->is_whole = errno == ENOENT && lstat(path, &status) != 0;
        if (known->is_whole)
            write_note(keeper, (struct note){.kind = WAS_ABSENT}, path, NULL);
        return;
    }
    if (!S_ISREG(status.st_mode))
        return;
    if (is_new)
        known->size = (uint64_t)status.st_size;
    uint64_t old = offset < known->size ? known->size - offset : 0;
    known->is_whole = size == UINT64_MAX && !offset;
    map_insert(&keeper->known_parts, hash_mix(hash_mix(hash_text(path), offset), size) | 1,
               &is_new);
    if (is_new)
        write_note(keeper,
                   (struct note){.kind = WAS_FILE,
                                 .mode = status.st_mode,
                                 .file_size = (uint64_t)status.st_size,
                                 .offset = offset,
                                 .data_size = size < old ? size : old},
                   path, NULL);
}

// For a call that acts on a link, not on its target.
static void note_entry(struct keeper *keeper, const char *path) {
    struct stat status;
    char target[PATH_MAX] = "";
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        note_part(keeper, path, 0, UINT64_MAX);
    else if (S_ISDIR(status.st_mode))
        write_note(keeper, (struct note){.kind = WAS_DIRECTORY, .mode = status.st_mode}, path,
                   NULL);
    else if (readlink(path, target, sizeof target - 1) > 0)
        write_note(keeper, (struct note){.kind = WAS_LINK}, path, target);
}

static void note_move(struct keeper *keeper, const char *from, const char *to) {
    note_entry(keeper, to);
    // A file that is written under one name and then given another needs no note of its own.
    const struct known *known = map_find(&keeper->known_paths, hash_text(from) | 1);
    struct stat status;
    if (lstat(from, &status) != 0 || (known && known->is_whole && S_ISREG(status.st_mode)))
        return;
    write_note(keeper, (struct note){.kind = WAS_RENAMED}, from, to);
    forget_known(keeper);
}

enum change { CHANGE_BYTES, CHANGE_ENTRY, CHANGE_NAME };

static void note(enum change change, const char *path, const char *new_path, uint64_t offset,
                 uint64_t size) {
    bool is_active = keepers[UNDO_RECENT].is_active || keepers[UNDO_LASTING].is_active;
    const char *slash = is_active ? strrchr(path, '/') : NULL;
    if (!is_active || foreign_is_trusted(slash ? slash + 1 : path))
        return;
    IN_RUNTIME;
    touches_note(path, TOUCH_CHANGE);
    if (change == CHANGE_NAME)
        touches_note(new_path, TOUCH_CHANGE);
    int error = errno;
    char *full = files_absolute_path(path), *new_full = files_absolute_path(new_path);
    pthread_mutex_lock(&lock);
    for (struct keeper *keeper = keepers; keeper < keepers + UNDO_LEVELS; keeper++) {
        if (keeper->is_active && change == CHANGE_BYTES)
            note_part(keeper, full, offset, size);
        else if (keeper->is_active && change == CHANGE_ENTRY)
            note_entry(keeper, full);
        else if (keeper->is_active)
            note_move(keeper, full, new_full);
    }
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
