#include "files/undo.h"

#include "base/context.h"
#include "base/map.h"
#include "base/numbers.h"
#include "base/report.h"
#include "base/thread.h"
#include "files/copy.h"
#include "files/inputs.h"
#include "files/ongoing.h"
#include "files/originals.h"
#include "files/touches.h"
#include "files/write_guard.h"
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
    struct map noted;  // ranges, absent names, and the paths in `changed`
    struct map claims; // by path
    struct buffer changed;
    struct undo_keeper *next;
};

#define KEEPER(...)                                                                                \
    {.files = MAP_OF(struct known_file),                                                           \
     .noted = MAP_OF(bool),                                                                        \
     .claims = MAP_OF(struct claim *),                                                             \
     __VA_ARGS__}

_Atomic uint64_t undo_generation = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct undo_keeper keepers[UNDO_LEVELS] = {[UNDO_RECENT] =
                                                      KEEPER(.next = &keepers[UNDO_LASTING]),
                                                  [UNDO_LASTING] = KEEPER(.log.is_durable = true)};
static FAST_THREAD_LOCAL struct undo_keeper *selected;

// Pointers to claims are good while this stays the same.
static uint64_t claim_mappings;

static void forget_claims(struct undo_keeper *keeper) {
    map_release(&keeper->claims);
    undo_generation++;
}

static void forget_known(struct undo_keeper *keeper) {
    map_release(&keeper->files);
    map_release(&keeper->noted);
    forget_claims(keeper);
    claim_mappings += !keeper->memory;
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
    // A resume takes a missing log for a lost one.
    if (log && keeper->log.is_durable)
        undo_log_create(&keeper->log, epoch);
}

void undo_extend(uint64_t epoch) {
    HOLDING(&lock);
    struct undo_keeper *keeper = &keepers[UNDO_RECENT];
    undo_log_trim(&keeper->log, keeper->epoch);
    forget_known(keeper);
    keeper->epoch = epoch;
}

struct undo_log *undo_load(enum undo_level level, const char *log, uint64_t epoch,
                           enum log_state *state) {
    HOLDING(&lock);
    struct undo_keeper *keeper = &keepers[level];
    keeper->is_active = false;
    forget_known(keeper);
    undo_log_use(&keeper->log, log);
    *state = undo_log_load(&keeper->log, epoch);
    return &keeper->log;
}

bool undo_is_active(void) {
    return keepers[UNDO_RECENT].is_active || keepers[UNDO_LASTING].is_active;
}

void undo_trim(uint64_t oldest) {
    HOLDING(&lock);
    if (!undo_log_trim(&keepers[UNDO_LASTING].log, oldest))
        return;
    forget_claims(&keepers[UNDO_LASTING]);
    claim_mappings++;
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
    int64_t time; // just before
    struct claims claims;
};

struct change {
    struct entry entry, other;
    uint64_t offset, size;
    const char *attribute;
    uint64_t free_from;
    bool was_noted;
    bool is_for_resumes; // a running job has nothing to take back
    uint64_t mappings;
};

struct unconcluded {
    struct change change;
    struct unconcluded *earlier;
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
static void lose_note(struct undo_keeper *keeper, const char *path) {
    const char *cause = strerror(errno);
    if (!keeper->log.is_durable || !undo_log_give_up_before(&keeper->log, keeper->epoch + 1))
        report_fatal("cannot keep the old state of %s in %s: %s; run in a directory that has room "
                     "and can be written, or --trust the file if the program never reads it",
                     path, keeper->log.path, cause);
    report_warning(
        !keeper->has_warned,
        "cannot keep the old state of %s in %s: %s; the job goes on, but it can no longer be "
        "resumed from the checkpoints so far",
        path, keeper->log.path, cause);
    keeper->has_warned = true;
}

static void write_note(struct undo_keeper *keeper, struct note note, const struct entry *entry,
                       struct reader data) {
    note.epoch = keeper->epoch;
    if (!undo_log_append(&keeper->log, note, entry->path, entry->exists ? &entry->status : NULL,
                         data))
        lose_note(keeper, entry->path);
}

static void claim_entry(struct undo_keeper *keeper, struct entry *entry) {
    struct claim **claim =
        entry->path ? map_insert(&keeper->claims, hash_text(entry->path) | 1, NULL) : NULL;
    if (!claim)
        return;
    // Another rank may have put another file there.
    if (!*claim || (*claim)->inode != (entry->exists ? entry->status.st_ino : 0)) {
        if (!(*claim = undo_log_add_claim(&keeper->log, keeper->epoch, entry->path))) {
            lose_note(keeper, entry->path);
            return;
        }
        claim_describe(*claim, entry->path, entry->exists ? &entry->status : NULL, entry->time);
    }
    guard_write();
    (*claim)->changes_under_way++;
    entry->claims.of[keeper - keepers] = *claim;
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
    if (S_ISDIR(from->status.st_mode))
        forget_claims(keeper);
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
    forget_claims(keeper);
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
    ON_SIZE = 8,
    ONLY_CLAIMS = 16,
    TO_APPEND = 32,
};

// Returns false for a file that is not taken back.
static bool look_up(struct entry *entry, const char *path, enum effect effect) {
    entry->path = effect & FOLLOWS_LINKS ? files_target_path(path) : files_entry_path(path);
    entry->time = claims_time();
    entry->exists = lstat(entry->path, &entry->status) == 0;
    if (files_is_of_kernel(entry->path))
        return false;
    if (effect != ONLY_CLAIMS)
        touches_note(path, TOUCH_CHANGE);
    if (!entry->exists || (effect & ON_NAMES))
        touches_note(entry->path, TOUCH_ENTRY);
    if (entry->exists && (effect & ON_CONTENTS))
        originals_preserve(entry->path, &entry->status);
    const char *name = strrchr(entry->path, '/') + 1, *former = files_former_home_of(entry->path);
    if (foreign_is_trusted(name))
        return false;
    if (former)
        report_fatal("the job was copied from %s, and is about to change %s there; replace the "
                     "links that lead there, or run with --trust '%s'",
                     former, entry->path, name);
    if ((effect & TO_APPEND) || (entry->exists && (effect & (ON_CONTENTS | ON_SIZE))))
        inputs_note_change(entry->path, &entry->status);
    if ((effect & TO_APPEND) ||
        (entry->exists && S_ISREG(entry->status.st_mode) && (effect & ON_CONTENTS)))
        ongoing_add(entry->path, effect & TO_APPEND);
    return true;
}

static void list_as_changed(struct undo_keeper *keeper, const char *path) {
    if (path && keeper->log.is_durable && is_first_time(keeper, hash_text(path)))
        buffer_append(&keeper->changed, path, strlen(path) + 1);
}

static void note_in_all(void (*step)(struct undo_keeper *, struct change *),
                        struct change *change) {
    for (struct undo_keeper *keeper = keepers; keeper; keeper = keeper->next) {
        if (change->is_for_resumes && !keeper->log.is_durable)
            continue;
        if (keeper->is_active) {
            claim_entry(keeper, &change->entry);
            claim_entry(keeper, &change->other);
        }
        if (keeper->is_active || keeper == selected) {
            step(keeper, change);
            if (!change->is_for_resumes)
                list_as_changed(keeper,
                                change->other.path ? change->other.path : change->entry.path);
        } else if (keeper->memory && change->entry.exists) {
            keeper->shares_files |= map_find(&keeper->files, key_of(&change->entry.status)) != NULL;
        }
    }
}

// The last change that this thread has noted, until it is concluded.
static __thread struct change unconcluded;

static bool is_same_file(const struct entry *before, const struct entry *now) {
    return before->exists == now->exists &&
           (!now->exists ||
            (files_are_same(&before->status, &now->status) &&
             (before->status.st_size == now->status.st_size || !S_ISREG(now->status.st_mode))));
}

static void conclude_entry(const struct entry *before, const struct change *change) {
    struct entry now = {.time = claims_time()};
    now.exists =
        (before->claims.of[0] || before->claims.of[1]) && lstat(before->path, &now.status) == 0;
    for (enum undo_level level = 0; level < UNDO_LEVELS; level++) {
        struct claim *claim = before->claims.of[level];
        if (!claim)
            continue;
        guard_write();
        bool is_other =
            now.exists && !(before->exists && files_are_same(&before->status, &now.status));
        if (!is_same_file(before, &now) ||
            (change->size && change->offset + change->size >= UINT64_MAX / 2)) {
            claim_describe(claim, before->path, now.exists ? &now.status : NULL, now.time);
            claim->has_replaced = true;
            // A descriptor's position may no longer be the end of the file.
            undo_generation += before->exists;
        } else if (change->size) {
            claim->has_overwritten = true;
        }
        if (is_other)
            claim->was_created = !change->other.path || is_new_file(&keepers[level], &now);
        int64_t time = claims_time(), stamp = now.exists ? nanoseconds_of(now.status.st_mtim) : 0;
        claim->last = stamp > time ? stamp : time;
        claim->changes_under_way--;
    }
}

void undo_leave_open(void) {
    free(unconcluded.entry.path);
    free(unconcluded.other.path);
    unconcluded = (struct change){0};
}

void undo_conclude(void) {
    if (!unconcluded.entry.path)
        return;
    int error = errno;
    {
        HOLDING(&lock);
        if (unconcluded.mappings == claim_mappings) {
            conclude_entry(&unconcluded.entry, &unconcluded);
            conclude_entry(&unconcluded.other, &unconcluded);
        }
        undo_leave_open();
    }
    errno = error;
}

struct claims undo_take_claims(void) {
    struct claims claims = unconcluded.entry.claims;
    for (enum undo_level level = 0; level < UNDO_LEVELS; level++)
        if (claims.of[level])
            claims.of[level]->changes_under_way--;
    undo_leave_open();
    return claims;
}

struct claims undo_conclude_open(void) {
    struct claims claims = unconcluded.entry.claims;
    undo_conclude();
    return claims;
}

struct unconcluded *undo_postpone(struct unconcluded *earlier) {
    if (!unconcluded.entry.path)
        return earlier;
    struct unconcluded *later = checked_calloc(1, sizeof *later);
    *later = (struct unconcluded){unconcluded, earlier};
    unconcluded = (struct change){0};
    return later;
}

void undo_conclude_postponed(struct unconcluded *changes) {
    for (struct unconcluded *earlier; changes; changes = earlier) {
        unconcluded = changes->change;
        undo_conclude();
        earlier = changes->earlier;
        free(changes);
    }
}

static struct change note(void (*step)(struct undo_keeper *, struct change *), enum effect effect,
                          const char *path, const char *other, struct change change) {
    undo_conclude();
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
        change.mappings = claim_mappings;
        unconcluded = change;
    }
    guard_write();
    errno = error;
    return change;
}

uint64_t undo_note_bytes(const char *path, uint64_t offset, uint64_t size) {
    return note(note_bytes, FOLLOWS_LINKS | (size ? ON_CONTENTS : ON_SIZE), path, NULL,
                (struct change){.offset = offset, .size = size})
        .free_from;
}

void (*undo_before_creation)(const char *path);

static void claim_name(const char *path) {
    if (undo_before_creation)
        undo_before_creation(path);
}

bool undo_note_open(const char *path, int flags) {
    if ((flags & O_PATH) || (flags & O_TMPFILE) == O_TMPFILE ||
        !(flags & (O_CREAT | O_TRUNC | O_APPEND)))
        return false;
    if (flags & O_CREAT)
        claim_name(path);
    bool is_exclusive = (flags & O_CREAT) && (flags & O_EXCL), truncates = flags & O_TRUNC;
    struct change change =
        is_exclusive ? note(note_creation, 0, path, NULL, (struct change){0})
                     : note(note_bytes,
                            FOLLOWS_LINKS | (truncates          ? ON_CONTENTS
                                             : flags & O_APPEND ? TO_APPEND
                                                                : 0),
                            path, NULL, (struct change){.size = truncates ? UINT64_MAX : 0});
    return change.entry.path && !change.entry.exists && (flags & O_CREAT);
}

void undo_note_new_file(const char *path, const struct stat *status, bool was_noted) {
    struct stat now;
    if (stat(path, &now) != 0 || !files_are_same(&now, status))
        return;
    struct change change =
        note(note_new_file, FOLLOWS_LINKS, path, NULL, (struct change){.was_noted = was_noted});
    for (enum undo_level level = 0; level < UNDO_LEVELS; level++)
        if (change.entry.claims.of[level])
            change.entry.claims.of[level]->was_created = true;
    if (!was_noted)
        touches_note(path, TOUCH_ENTRY);
}

static void note_nothing(struct undo_keeper *keeper, struct change *change) {
    (void)keeper, (void)change;
}

struct claims undo_claim(const char *path) {
    if (!keepers[UNDO_LASTING].is_active)
        return (struct claims){0};
    note(note_nothing, ONLY_CLAIMS, path, NULL, (struct change){.is_for_resumes = true});
    return undo_take_claims();
}

void undo_note_status(const char *path, bool follows) {
    note(note_status, follows ? FOLLOWS_LINKS : 0, path, NULL, (struct change){0});
}

void undo_note_attribute(const char *path, bool follows, const char *name) {
    note(note_attribute, follows ? FOLLOWS_LINKS : 0, path, NULL,
         (struct change){.attribute = name});
}

void undo_note_creation(const char *path) {
    claim_name(path);
    note(note_creation, ON_NAMES, path, NULL, (struct change){0});
}

void undo_note_removal(const char *path) {
    note(note_removal, ON_NAMES | ON_CONTENTS, path, NULL, (struct change){0});
}

void undo_note_rename(const char *from, const char *to) {
    claim_name(to);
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
        undo_log_load(&log, 0) != LOG_SOUND)
        report_fatal("cannot read what a child process has changed: %s", strerror(errno));
    while (undo_log_newest(&log))
        undo_log_apply_newest(&log, NULL);
    undo_log_use(&log, "");
    close(memory);
}
