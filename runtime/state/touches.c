#include "state/touches.h"

#include "base/context.h"
#include "base/map.h"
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
static struct set recent = {.known = MAP_OF(bool)}, lasting = {.known = MAP_OF(bool)};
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

// Using a file uses every directory above it, which another rank may have made.
static void add_path(char *path, enum touch touch) {
    uint64_t kind_free = ~(uint64_t)KINDS;
    if (touch == TOUCH_CHANGE)
        add(&recent, (hash_text(path) & kind_free) | CHANGED);
    for (char *end = strchr(path, '\0'); end && end != path; end = strrchr(path, '/')) {
        *end = '\0';
        add(&recent, (hash_text(path) & kind_free) | USED);
        if (touch == TOUCH_IN_SET_UP)
            add(&lasting, (hash_text(path) & kind_free) | USED);
    }
}

// With the links of its directory followed. The caller frees it.
static char *entry_path(const char *path) {
    char *full = files_absolute_path(path);
    for (size_t length = strlen(full); length > 1 && full[length - 1] == '/';)
        full[--length] = '\0';
    char *name = strrchr(full, '/');
    *name = '\0';
    char *directory = realpath(full, NULL);
    struct buffer entry = {0};
    buffer_print(&entry, "%s/%s", directory ? directory : full, name + 1);
    free(directory);
    free(full);
    return entry.data;
}

void touches_note(const char *path, enum touch touch) {
    if (!is_enabled)
        return;
    IN_RUNTIME;
    int error = errno;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
        char *names[] = {entry_path(path), exists ? realpath(path, NULL) : NULL};
        pthread_mutex_lock(&lock);
        for (int i = 0; i < 2 && names[i]; i++)
            add_path(names[i], touch);
        pthread_mutex_unlock(&lock);
        free(names[0]);
        free(names[1]);
    }
    errno = error;
}

void touches_begin(void) {
    pthread_mutex_lock(&lock);
    map_release(&recent.known);
    recent_count = recent.keys.size = 0;
    BUFFER_EACH(&lasting.keys, const uint64_t, key)
        add(&recent, *key);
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
