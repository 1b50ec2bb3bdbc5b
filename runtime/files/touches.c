#include "files/touches.h"

#include "base/context.h"
#include "base/map.h"
#include "files/undo.h"
#include "state/files.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A key is the hash of a path, with these in its lowest bits. A change counts as a use too.
enum { USED = 1, CHANGED = 2, KINDS = USED | CHANGED };

struct set {
    struct map known;
    struct buffer keys;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct set recent = {.known = MAP_OF(bool)};
// For each path as it was given, the undo_generation in which it was last looked up.
static struct map resolved = MAP_OF(uint64_t);
static atomic_size_t recent_count;
static bool is_enabled;

void touches_enable(void) {
    is_enabled = true;
}

static void add(struct set *set, uint64_t key) {
    bool is_new;
    map_insert(&set->known, key, &is_new);
    if (is_new)
        BUFFER_PUSH(&set->keys, uint64_t, key);
    recent_count = BUFFER_COUNT(&recent.keys, uint64_t);
}

static uint64_t key_of(uint64_t hash, uint64_t kind) {
    return (hash & ~(uint64_t)KINDS) | kind;
}

static uint64_t hash_of_listing(const char *directory) {
    return hash_mix(hash_text(directory), 0);
}

// Using a file uses every directory above it, which another rank may have made.
static void add_path(char *path, enum touch touch) {
    if (touch == TOUCH_CHANGE)
        add(&recent, key_of(hash_text(path), CHANGED));
    if (touch == TOUCH_LIST)
        add(&recent, key_of(hash_of_listing(path), USED));
    const char *name = strrchr(path, '/');
    for (char *end = strchr(path, '\0'); end && end != path; end = strrchr(path, '/')) {
        *end = '\0';
        add(&recent, key_of(hash_text(path), USED));
        if (touch == TOUCH_ENTRY && end == name)
            add(&recent, key_of(hash_of_listing(path), CHANGED));
    }
}

// Hard links give one file several names. A device's number differs between hosts.
static void add_inode(const struct stat *file, enum touch touch) {
    uint64_t hash = hash_mix(0, file->st_ino);
    add(&recent, key_of(hash, USED));
    if (touch == TOUCH_CHANGE)
        add(&recent, key_of(hash, CHANGED));
}

static bool is_noted_already(const char *path, enum touch touch) {
    pthread_mutex_lock(&lock);
    uint64_t *generation = map_insert(&resolved, hash_mix(hash_text(path), touch) | 1, NULL);
    bool is_noted = *generation == undo_generation;
    *generation = undo_generation;
    pthread_mutex_unlock(&lock);
    return is_noted;
}

void touches_note(const char *path, enum touch touch) {
    if (!is_enabled)
        return;
    IN_RUNTIME;
    if (touch == TOUCH_READ && is_noted_already(path, touch))
        return;
    int error = errno;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    char *names[] = {files_entry_path(path), files_target_path(path)};
    pthread_mutex_lock(&lock);
    for (int i = 0; i < 2 && !files_is_of_kernel(names[i]); i++)
        add_path(names[i], touch);
    if (exists && S_ISREG(status.st_mode) && status.st_nlink > 1)
        add_inode(&status, touch);
    pthread_mutex_unlock(&lock);
    free(names[0]);
    free(names[1]);
    errno = error;
}

void touches_begin(void) {
    pthread_mutex_lock(&lock);
    map_release(&recent.known);
    recent_count = recent.keys.size = 0;
    map_release(&resolved);
    pthread_mutex_unlock(&lock);
}

size_t touches_list(size_t first, struct buffer *keys) {
    if (first >= recent_count)
        return first;
    pthread_mutex_lock(&lock);
    size_t count = recent_count;
    buffer_append(keys, BUFFER_AT(&recent.keys, uint64_t, first),
                  (count - first) * sizeof(uint64_t));
    pthread_mutex_unlock(&lock);
    return count;
}

void touches_adopt(struct reader keys) {
    pthread_mutex_lock(&lock);
    while (keys.left)
        add(&recent, *READER_TAKE(&keys, uint64_t));
    pthread_mutex_unlock(&lock);
}

bool touches_conflict_with(struct reader keys) {
    bool conflicts = false;
    pthread_mutex_lock(&lock);
    while (keys.left && !conflicts)
        conflicts = map_find(&recent.known, *READER_TAKE(&keys, uint64_t) ^ KINDS) != NULL;
    pthread_mutex_unlock(&lock);
    return conflicts;
}
