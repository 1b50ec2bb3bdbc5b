#include "stager/cache.h"

#include "base/clock.h"
#include "common/paths.h"
#include "common/text.h"
#include "stager/server.h"
#include "stager/ticket.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define CACHE_PREFIX "/resil-stage-"

enum { ALIGNMENT = 8, PAGE = 4096, INDEX_STEP = 256 << 10 };

struct cache cache;

static size_t index_used = sizeof(struct index), index_backed;

static size_t rounded_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

// Left by servers that were killed together with their keepers, as Slurm does at a step's end.
static void remove_abandoned(const char *parent) {
    char *pattern = text_format("%s" CACHE_PREFIX "??????" INDEX_NAME, parent);
    path_remove_abandoned(pattern);
    free(pattern);
}

// A store to a page that the file system has no room for would kill the server.
static bool back_index(size_t size) {
    size = rounded_up(size, INDEX_STEP);
    if (size <= index_backed)
        return true;
    errno = size > INDEX_SIZE ? ENOSPC : posix_fallocate(cache.index_file, 0, (off_t)size);
    index_backed = errno ? index_backed : size;
    return !errno;
}

static bool create_index(void) {
    char *path = text_format("%s" INDEX_NAME, cache.directory);
    cache.index_file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    free(path);
    struct stat status;
    struct statvfs system;
    if (cache.index_file < 0 || flock(cache.index_file, LOCK_SH) != 0 || !back_index(index_used) ||
        fstat(cache.index_file, &status) != 0 || fstatvfs(cache.index_file, &system) != 0)
        return false;
    cache.index = mmap(NULL, INDEX_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, cache.index_file, 0);
    if (cache.index == MAP_FAILED)
        return false;
    cache.index->server = ticket_server_name();
    cache.index->device = status.st_dev;
    cache.index->forbids_code = system.f_flag & ST_NOEXEC;
    return true;
}

char *cache_create(const char *parent, size_t limit) {
    char *real = realpath(parent, NULL);
    if (real)
        remove_abandoned(real);
    cache.limit = limit;
    cache.directory = text_format("%s" CACHE_PREFIX "XXXXXX", real ? real : parent);
    free(real);
    errno = ENAMETOOLONG;
    bool exists =
        strlen(cache.directory) + sizeof COPIES_NAME <= CACHE_PATH_SIZE && mkdtemp(cache.directory);
    if (exists && create_index())
        return NULL;
    char *reason = text_format("no cache can be made in %s (%s); name another --stage-cache",
                               parent, strerror(errno));
    if (exists)
        path_remove_tree(cache.directory);
    return reason;
}

void cache_claim(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&cache.index->life, &attributes);
    pthread_mutex_lock(&cache.index->life);
    if (cache.index->forbids_code)
        server_warn("the cache allows no code to run (noexec), so programs and libraries are read "
                    "directly; name another --stage-cache");
}

void cache_turn(bool is_on) {
    if (is_on || cache.index->off_since == 0)
        cache.index->off_since = is_on ? 0 : clock_now();
    cache.index->is_on = is_on;
}

size_t cache_size_of(const struct entry *entry) {
    return rounded_up(sizeof *entry + entry->key_size + entry->value_size, ALIGNMENT);
}

const struct entry *cache_add(const struct entry *head, const char *key, const void *value) {
    const struct entry *earlier = index_find(cache.index, head->subject, key);
    if (earlier && (earlier->round || !head->round))
        return earlier;
    struct entry sized = *head;
    sized.key_size = (uint32_t)rounded_up(strlen(key) + 1, ALIGNMENT);
    if (!back_index(index_used + cache_size_of(&sized))) {
        server_warn("the cache's index is full, so further files are read directly");
        // Without the mark, this host would serve what has changed.
        if (head->round)
            exit(EXIT_FAILURE);
        return NULL;
    }
    _Atomic uint32_t *bucket = index_bucket(cache.index, head->subject, key);
    struct entry *entry = (struct entry *)((char *)cache.index + index_used);
    *entry = sized;
    entry->next = *bucket;
    stpcpy(entry->key, key);
    if (head->value_size)
        memcpy(entry->key + entry->key_size, value, head->value_size);
    *bucket = (uint32_t)index_used;
    index_used += cache_size_of(entry);
    return entry;
}

bool cache_is_entry(const void *data, size_t size) {
    const struct entry *entry = data;
    return size > sizeof *entry && entry->value_size < size && cache_size_of(entry) == size &&
           strnlen(entry->key, entry->key_size) < entry->key_size &&
           strlen(entry->key) < STAGE_PATH_SIZE;
}

const struct entry *cache_next(const struct entry *entry) {
    const char *next = entry ? (const char *)entry + cache_size_of(entry)
                             : (const char *)cache.index + sizeof(struct index);
    return next < (const char *)cache.index + index_used ? (const struct entry *)next : NULL;
}

void cache_drop_copy(struct draft *draft) {
    if (draft->file < 0)
        return;
    close(draft->file);
    unlink(draft->path);
    free(draft->path);
    cache.used -= draft->reserved;
    draft->file = -1;
}

static void give_up_copy(struct draft *draft) {
    server_warn("the cache is full, so further files are read directly; raise --stage-limit, or "
                "name a --stage-cache with more room");
    cache_drop_copy(draft);
}

void cache_begin_copy(struct draft *draft, size_t size) {
    *draft = (struct draft){.file = -1, .reserved = rounded_up(size, PAGE)};
    XXH3_128bits_reset(&draft->hash);
    if (draft->reserved <= cache.limit - cache.used) {
        draft->path = text_format("%s/draft-XXXXXX", cache.directory);
        draft->file = mkostemp(draft->path, O_CLOEXEC);
    }
    if (draft->file >= 0) {
        cache.used += draft->reserved;
        return;
    }
    free(draft->path);
    give_up_copy(draft);
}

void cache_extend_copy(struct draft *draft, const void *bytes, size_t size) {
    XXH3_128bits_update(&draft->hash, bytes, size);
    if (draft->file >= 0 && write(draft->file, bytes, size) != (ssize_t)size)
        give_up_copy(draft);
}

static char *name_copy(const char *path) {
    return text_format("%s" COPIES_NAME "%s", cache.directory, path);
}

static bool move_into_place(const char *draft, const char *path) {
    char *copy = name_copy(path);
    bool is_moved = rename(draft, copy) == 0;
    for (char *slash = copy + strlen(cache.directory);
         !is_moved && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, 0700);
        *slash = '/';
    }
    is_moved = is_moved || rename(draft, copy) == 0;
    free(copy);
    return is_moved;
}

static bool publish(struct draft *draft, const char *path, const struct stat *original) {
    struct stat status;
    if (fstat(draft->file, &status) != 0 || status.st_size != original->st_size ||
        futimens(draft->file, (struct timespec[]){original->st_atim, original->st_mtim}) != 0 ||
        fchmod(draft->file, S_IRUSR | S_IXUSR) != 0 || !move_into_place(draft->path, path))
        return false;
    draft->reserved = 0;
    char key[24];
    snprintf(key, sizeof key, "%lu", (unsigned long)status.st_ino);
    return cache_add(&(struct entry){.subject = SUBJECT_COPY, .value_size = sizeof *original}, key,
                     original);
}

const struct entry *cache_finish_copy(struct draft *draft, const char *path,
                                      const struct content *content, bool sets_hash) {
    struct content seen = content ? *content : (struct content){0};
    XXH128_hash_t hash = XXH3_128bits_digest(&draft->hash);
    memcpy(seen.hash, &hash, sizeof seen.hash);
    bool is_good = content && draft->file >= 0 && !index_find(cache.index, SUBJECT_CONTENT, path);
    if (is_good && !sets_hash && memcmp(seen.hash, content->hash, sizeof seen.hash) != 0) {
        server_warn("a copy has come with the wrong hash, so that file is read directly");
        is_good = false;
    }
    is_good = is_good && publish(draft, path, &seen.status);
    // Closed before anyone hears of it, since a file that is open for writing cannot be executed.
    cache_drop_copy(draft);
    return cache_add(&(struct entry){.subject = SUBJECT_CONTENT,
                                     .finding = is_good ? FOUND : DIRECT,
                                     .value_size = is_good ? sizeof seen : 0},
                     path, &seen);
}

int cache_open_copy(const char *path) {
    char *copy = name_copy(path);
    int file = open(copy, O_RDONLY | O_CLOEXEC);
    free(copy);
    return file;
}
