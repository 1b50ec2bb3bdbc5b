#include "files/undo.h"

#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "base/thread.h"
#include "files/copy.h"
#include "files/originals.h"
#include "files/touches.h"
#include "recover/directory_guard.h"
#include "state/files.h"
#include "state/foreign.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

// After this many ranges of a file, whole blocks are noted, so that small writes take few notes.
enum { EXACT_RANGES = 32, BLOCK = 64 << 10 };

// Of a file, since the checkpoint.
struct known_file {
    uint64_t size; // bytes past it are new, or noted already
    unsigned ranges;
    bool is_new;
};

struct undo_keeper {
    struct undo_log log;
    uint64_t epoch;
    bool is_active;
    bool has_warned;
    bool shares_files;
    int memory; // holds a child's log
    struct map files;
    struct map noted; // ranges, absent names, and the paths in `changed`
    struct buffer changed;
    struct undo_keeper *next;
};

#define KEEPER(...) {.files = MAP_OF(struct known_file), .noted = MAP_OF(bool), __VA_ARGS__}

_Atomic uint64_t undo_generation = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct undo_keeper keepers[UNDO_LEVELS] = {[UNDO_RECENT] =
                                                      KEEPER(.next = &keepers[UNDO_LASTING]),
                                                  [UNDO_LASTING] = KEEPER(.log.is_durable = true)};
static FAST_THREAD_LOCAL struct undo_keeper *selected;

static void forget_known(struct undo_keeper *keeper) {
    map_release(&keeper->files);
    map_release(&keeper->noted);
    undo_generation++;
}

void undo_begin(enum undo_level level, const char *log, uint64_t epoch) {
    HOLDING(&lock);
    struct undo_keeper *keeper = &keepers[level];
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
    HOLDING(&lock);
    struct undo_keeper *keeper = &keepers[UNDO_RECENT];
    undo_log_trim(&keeper->log, keeper->epoch);
    forget_known(keeper);
    keeper->epoch = epoch;
}

struct undo_log *undo_load(enum undo_level level, const char *log, uint64_t epoch) {
    HOLDING(&lock);
    struct undo_keeper *keeper = &keepers[level];
    keeper->is_active = false;
    undo_log_use(&keeper->log, log);
    if (!undo_log_load(&keeper->log, epoch))
        report_warning(true,
                       "%s is damaged, so some files may keep what the program wrote after the "
                       "checkpoint",
                       log);
    return &keeper->log;
}

bool undo_is_active(void) {
    return keepers[UNDO_RECENT].is_active || keepers[UNDO_LASTING].is_active;
}

void undo_trim(uint64_t oldest) {
    HOLDING(&lock);
    undo_log_trim(&keepers[UNDO_LASTING].log, oldest);
}

void undo_list_changed(struct buffer *paths) {
    HOLDING(&lock);
    buffer_append(paths, keepers[UNDO_LASTING].changed.data, keepers[UNDO_LASTING].changed.size);
}

// A directory entry, as it is before the change.
struct entry {
    char *path;
    bool exists;
    struct stat status;
};

struct change {
    struct entry entry, other;
    uint64_t offset, size;
    const char *attribute;
    uint64_t free_from;
    bool was_noted;
};

static uint64_t key_of(const struct stat *file) {
    return hash_mix(hash_mix(0, file->st_dev), file->st_ino) | 1;
}

static bool is_first_time(struct undo_keeper *keeper, uint64_t key) {
    bool is_new;
    map_insert(&keeper->noted, key | 1, &is_new);
    return is_new;
}

// A full disk under the checkpoints must not end the job.
static void write_note(struct undo_keeper *keeper, struct note note, const struct entry *entry,
                       struct reader data) {
    note.epoch = keeper->epoch;
    if (undo_log_append(&keeper->log, note, entry->path, entry->exists ? &entry->status : NULL,
                        data))
        return;
    if (!keeper->log.is_durable)
        report_fatal("cannot keep the old state of %s in %s: %s; run in a directory that has room "
                     "and can be written, or --trust the file if the program never reads it",
                     entry->path, keeper->log.path, strerror(errno));
    report_warning(!keeper->has_warned,
                   "cannot keep the old state of %s in %s: %s; a resume from an earlier checkpoint "
                   "will not take this change back",
                   entry->path, keeper->log.path, strerror(errno));
    keeper->has_warned = true;
}

#define NOTE(...) ((struct note){.kind = __VA_ARGS__})
#define NO_DATA ((struct reader){0})

static struct reader text_of(const char *text) {
    return (struct reader){text, strlen(text) + 1};
}

// A scratch file that comes and goes under one name takes one note.
static void note_absence(struct undo_keeper *keeper, const struct entry *entry) {
    char *slash = strrchr(entry->path, '/');
    struct stat directory;
    *slash = '\0';
    bool may_appear = stat(*entry->path ? entry->path : "/", &directory) == 0;
    *slash = '/';
    if (may_appear && is_first_time(keeper, hash_mix(key_of(&directory), hash_text(entry->path))))
        write_note(keeper, NOTE(WAS_ABSENT), &(struct entry){.path = entry->path}, NO_DATA);
}

static bool is_new_file(const struct undo_keeper *keeper, const struct entry *entry) {
    const struct known_file *known = map_find(&keeper->files, key_of(&entry->status));
    return known && known->is_new && S_ISREG(entry->status.st_mode);
}

static void note_range(struct undo_keeper *keeper, const struct entry *entry, uint64_t offset,
                       uint64_t end) {
    write_note(keeper,
               NOTE(WAS_FILE, .file_size = (uint64_t)entry->status.st_size, .offset = offset,
                    .data_size = end - offset),
               entry, NO_DATA);
}

static void note_blocks(struct undo_keeper *keeper, const struct entry *entry, uint64_t offset,
                        uint64_t end, uint64_t limit) {
    uint64_t start = offset / BLOCK * BLOCK, at = start;
    for (; at < end; at += BLOCK) {
        if (is_first_time(keeper, hash_mix(key_of(&entry->status), at)))
            continue;
        if (start < at)
            note_range(keeper, entry, start, at);
        start = at + BLOCK;
    }
    if (start < end)
        note_range(keeper, entry, start, at < limit ? at : limit);
}

static void note_bytes(struct undo_keeper *keeper, struct change *change) {
    const struct entry *entry = &change->entry;
    if (!entry->exists)
        note_absence(keeper, entry);
    if (!entry->exists || !S_ISREG(entry->status.st_mode))
        return;
    bool is_first;
    uint64_t key = key_of(&entry->status), offset = change->offset;
    struct known_file *known = map_insert(&keeper->files, key, &is_first);
    if (is_first)
        known->size = (uint64_t)entry->status.st_size;
    if (is_first && keeper == selected)
        undo_generation++;
    uint64_t old = offset < known->size ? known->size - offset : 0;
    uint64_t end = offset + (change->size < old ? change->size : old);
    if (end > offset && end == known->size) {
        note_range(keeper, entry, offset, end);
        known->size = offset;
    } else if (end > offset && known->ranges >= EXACT_RANGES) {
        note_blocks(keeper, entry, offset, end, known->size);
    } else if (is_first || end > offset) {
        if (is_first_time(keeper, hash_mix(hash_mix(hash_mix(key, offset), end), 0)) || is_first) {
            known->ranges++;
            note_range(keeper, entry, offset, end);
        }
    }
    change->free_from = known->size > change->free_from ? known->size : change->free_from;
}

static void note_removal_of_file(struct undo_keeper *keeper, const struct entry *entry) {
    const struct known_file *known = map_find(&keeper->files, key_of(&entry->status));
    uint64_t size = (uint64_t)entry->status.st_size;
    size = known && known->size < size ? known->size : size;
    write_note(keeper, NOTE(WAS_REMOVED, .file_size = size, .data_size = size), entry, NO_DATA);
}

// Before it is removed, or another takes its name.
static void note_entry(struct undo_keeper *keeper, const struct entry *entry) {
    mode_t mode = entry->status.st_mode;
    char *text = NULL;
    if (!entry->exists)
        note_absence(keeper, entry);
    else if (is_new_file(keeper, entry))
        return;
    else if (S_ISDIR(mode))
        write_note(keeper, NOTE(WAS_DIRECTORY), entry, NO_DATA);
    else if (entry->status.st_nlink > 1 &&
             (text = files_find_other_name(entry->path, &entry->status)))
        write_note(keeper, NOTE(WAS_HARD_LINK), entry, text_of(files_stored_path(text)));
    else if (S_ISREG(mode))
        note_removal_of_file(keeper, entry);
    else if (S_ISLNK(mode) && (text = files_read_link(entry->path)))
        write_note(keeper, NOTE(WAS_LINK), entry, text_of(text));
    else
        write_note(keeper, NOTE(WAS_NODE, .offset = entry->status.st_rdev), entry, NO_DATA);
    free(text);
}

static void note_removal(struct undo_keeper *keeper, struct change *change) {
    if (change->entry.exists)
        note_entry(keeper, &change->entry);
}

static void note_creation(struct undo_keeper *keeper, struct change *change) {
    if (!change->entry.exists)
        note_absence(keeper, &change->entry);
}

static void note_rename(struct undo_keeper *keeper, struct change *change) {
    const struct entry *from = &change->entry, *to = &change->other;
    if (!from->exists || (to->exists && files_are_same(&from->status, &to->status)))
        return;
    // A file that is written under one name and then given another needs no note of its own.
    if (to->exists || is_new_file(keeper, from))
        note_entry(keeper, to);
    if (is_new_file(keeper, from))
        return;
    write_note(keeper, NOTE(WAS_RENAMED), from, text_of(files_stored_path(to->path)));
    map_release(&keeper->noted);
}

static void note_exchange(struct undo_keeper *keeper, struct change *change) {
    if (!change->entry.exists || !change->other.exists)
        return;
    // Its undoing needs both, so neither may now go without a note.
    const struct entry *entries[] = {&change->entry, &change->other};
    for (size_t i = 0; i < 2; i++) {
        struct known_file *known = map_find(&keeper->files, key_of(&entries[i]->status));
        if (known)
            known->is_new = false;
    }
    write_note(keeper, NOTE(WAS_EXCHANGED, .offset = change->other.status.st_ino), &change->entry,
               text_of(files_stored_path(change->other.path)));
    map_release(&keeper->noted);
}

static void note_status(struct undo_keeper *keeper, struct change *change) {
    if (change->entry.exists && !is_new_file(keeper, &change->entry))
        write_note(keeper, NOTE(WAS_STATUS), &change->entry, NO_DATA);
}

static void note_attribute(struct undo_keeper *keeper, struct change *change) {
    struct buffer data = {0};
    buffer_append(&data, change->attribute, strnlen(change->attribute, XATTR_NAME_MAX));
    BUFFER_PUSH(&data, char, '\0');
    ssize_t size = lgetxattr(change->entry.path, change->attribute,
                             buffer_extend(&data, XATTR_SIZE_MAX), XATTR_SIZE_MAX);
    data.size -= XATTR_SIZE_MAX - (size_t)(size > 0 ? size : 0);
    if (change->entry.exists)
        write_note(keeper, NOTE(WAS_ATTRIBUTE, .offset = size >= 0), &change->entry,
                   reader_of(&data));
    buffer_release(&data);
}

static void note_new_file(struct undo_keeper *keeper, struct change *change) {
    if (!change->was_noted)
        note_absence(keeper, &change->entry);
    *(struct known_file *)map_insert(&keeper->files, key_of(&change->entry.status), NULL) =
        (struct known_file){.is_new = true};
}

enum effect {
    ON_CONTENTS = 1, // what was there can no longer be read under that name
    ON_NAMES = 2,
    FOLLOWS_LINKS = 4,
};

// Returns false for a file that is not taken back.
static bool look_up(struct entry *entry, const char *path, enum effect effect) {
    entry->path = effect & FOLLOWS_LINKS ? files_target_path(path) : files_entry_path(path);
    entry->exists = lstat(entry->path, &entry->status) == 0;
    if (files_is_of_kernel(entry->path))
        return false;
    touches_note(path, TOUCH_CHANGE);
    if (!entry->exists || (effect & ON_NAMES))
        touches_note(entry->path, TOUCH_ENTRY);
    if (entry->exists && (effect & ON_CONTENTS))
        originals_preserve(entry->path, &entry->status);
    return !foreign_is_trusted(strrchr(entry->path, '/') + 1);
}

static void list_as_changed(struct undo_keeper *keeper, const char *path) {
    if (path && keeper->log.is_durable && is_first_time(keeper, hash_text(path)))
        buffer_append(&keeper->changed, path, strlen(path) + 1);
}

static void note_in_all(void (*step)(struct undo_keeper *, struct change *),
                        struct change *change) {
    for (struct undo_keeper *keeper = keepers; keeper; keeper = keeper->next) {
        if (keeper->is_active || keeper == selected) {
            step(keeper, change);
            list_as_changed(keeper, change->other.path ? change->other.path : change->entry.path);
        } else if (keeper->memory && change->entry.exists) {
            keeper->shares_files |= map_find(&keeper->files, key_of(&change->entry.status)) != NULL;
        }
    }
}

static struct change note(void (*step)(struct undo_keeper *, struct change *), enum effect effect,
                          const char *path, const char *other, struct change change) {
    if (!undo_is_active())
        return change;
    int error = errno;
    {
        HOLDING(&lock);
        bool is_kept = look_up(&change.entry, path, effect);
        if (other)
            is_kept |= look_up(&change.other, other, effect);
        if (is_kept)
            note_in_all(step, &change);
        if (effect & ON_NAMES)
            undo_generation++;
        free(change.entry.path);
        free(change.other.path);
    }
    errno = error;
    return change;
}

uint64_t undo_note_bytes(const char *path, uint64_t offset, uint64_t size) {
    return note(note_bytes, FOLLOWS_LINKS | (size ? ON_CONTENTS : 0), path, NULL,
                (struct change){.offset = offset, .size = size})
        .free_from;
}

bool undo_note_open(const char *path, int flags) {
    if ((flags & O_PATH) || (flags & O_TMPFILE) == O_TMPFILE ||
        !(flags & (O_CREAT | O_TRUNC | O_APPEND)))
        return false;
    if (flags & O_CREAT)
        directory_give_way(path);
    bool is_exclusive = (flags & O_CREAT) && (flags & O_EXCL), truncates = flags & O_TRUNC;
    struct change change =
        is_exclusive ? note(note_creation, 0, path, NULL, (struct change){0})
                     : note(note_bytes, FOLLOWS_LINKS | (truncates ? ON_CONTENTS : 0), path, NULL,
                            (struct change){.size = truncates ? UINT64_MAX : 0});
    return change.entry.path && !change.entry.exists && (flags & O_CREAT);
}

void undo_note_new_file(const char *path, const struct stat *status, bool was_noted) {
    struct stat now;
    if (stat(path, &now) == 0 && files_are_same(&now, status))
        note(note_new_file, FOLLOWS_LINKS, path, NULL, (struct change){.was_noted = was_noted});
    if (!was_noted)
        touches_note(path, TOUCH_ENTRY);
}

void undo_note_status(const char *path, bool follows) {
    note(note_status, follows ? FOLLOWS_LINKS : 0, path, NULL, (struct change){0});
}

void undo_note_attribute(const char *path, bool follows, const char *name) {
    note(note_attribute, follows ? FOLLOWS_LINKS : 0, path, NULL,
         (struct change){.attribute = name});
}

void undo_note_creation(const char *path) {
    directory_give_way(path);
    note(note_creation, ON_NAMES, path, NULL, (struct change){0});
}

void undo_note_removal(const char *path) {
    note(note_removal, ON_NAMES | ON_CONTENTS, path, NULL, (struct change){0});
}

void undo_note_rename(const char *from, const char *to) {
    directory_give_way(to);
    note(note_rename, ON_NAMES | ON_CONTENTS, from, to, (struct change){0});
}

void undo_note_exchange(const char *path, const char *other) {
    note(note_exchange, ON_NAMES | ON_CONTENTS, path, other, (struct change){0});
}

static int make_memory_file(struct undo_log *log) {
    int memory = memfd_create("resil-undo", MFD_CLOEXEC);
    if (memory < 0)
        report_fatal("cannot make a log for a child process: %s", strerror(errno));
    undo_log_use(log, files_link_to(memory).text);
    return memory;
}

struct undo_keeper *undo_keeper_create(void) {
    HOLDING(&lock);
    struct undo_keeper *keeper = checked_calloc(1, sizeof *keeper);
    *keeper = (struct undo_keeper)KEEPER(.next = keepers[UNDO_LASTING].next);
    keeper->memory = make_memory_file(&keeper->log);
    return keepers[UNDO_LASTING].next = keeper;
}

void undo_keeper_free(struct undo_keeper *keeper) {
    HOLDING(&lock);
    struct undo_keeper **link = &keepers[UNDO_LASTING].next;
    while (*link != keeper)
        link = &(*link)->next;
    *link = keeper->next;
    forget_known(keeper);
    undo_log_use(&keeper->log, "");
    close(keeper->memory);
    free(keeper);
}

void undo_keeper_select(struct undo_keeper *keeper) {
    selected = keeper;
}

bool undo_keeper_has_file(struct undo_keeper *keeper, const struct stat *file) {
    HOLDING(&lock);
    return map_find(&keeper->files, key_of(file));
}

bool undo_keeper_shares_files(const struct undo_keeper *keeper) {
    return keeper->shares_files;
}

void undo_keeper_save(const struct undo_keeper *keeper, struct buffer *image) {
    size_t size = (size_t)keeper->log.size;
    copy_from_file((struct file_place){keeper->memory, 0}, buffer_extend_sized(image, size), size);
}

void undo_keeper_take_back(struct reader notes) {
    static struct undo_log log;
    int memory = make_memory_file(&log);
    if (!copy_to_file((struct file_place){memory, 0}, notes.at, notes.left) ||
        !undo_log_load(&log, 0))
        report_fatal("cannot read what a child process has changed: %s", strerror(errno));
    while (undo_log_newest(&log))
        undo_log_apply_newest(&log);
    undo_log_use(&log, "");
    close(memory);
}
