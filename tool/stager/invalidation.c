#include "stager/invalidation.h"

#include "common/text.h"
#include "common/words.h"
#include "stager/cache.h"
#include "stager/loop.h"
#include "stager/source.h"

#include <errno.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { FEW_NAMES = 256 };

uint32_t invalidation_round;

static void (*announce)(const struct entry *mark), (*finish)(void);
static struct watched notifier;
static struct words watched_directories; // the kernel numbers them from 1

static void add_mark(enum subject subject, const char *path, enum finding finding,
                     struct bytes value) {
    announce(cache_add(&(struct entry){.subject = subject,
                                       .finding = finding,
                                       .round = invalidation_round + 1,
                                       .value_size = value.size},
                       path, value.data));
}

static bool is_cached(const char *path) {
    const struct entry *entry = index_find(cache.index, SUBJECT_STATUS, path);
    return entry && entry->finding == FOUND;
}

// Each name that is kept costs a round if it is written, so a folder of outputs keeps few.
static void keep_listed(struct names *kept, const char *directory, const struct listing *listing) {
    for (const struct listed_name *at = listing->names; at < listing->names + listing->count;
         at++) {
        const char *name = (const char *)listing + at->offset;
        char *path = text_format("%s/%s", directory, name);
        if (listing->count <= FEW_NAMES || at->type == DT_DIR || at->type == DT_LNK ||
            is_cached(path))
            names_add(kept, name, at->inode, at->type);
        free(path);
    }
}

static void keep_cached(struct names *kept, const char *directory) {
    size_t length = strlen(directory);
    for (const struct entry *at = cache_next(NULL); at; at = cache_next(at))
        if (at->subject == SUBJECT_STATUS && at->finding == FOUND &&
            !strncmp(at->key, directory, length) && strrchr(at->key, '/') == at->key + length)
            names_add(kept, at->key + length + 1, 0, DT_UNKNOWN);
}

// From now on only the names that it keeps may be cached, so any other can be written unannounced.
static const struct entry *mark_directory(const char *directory) {
    const struct entry *known = index_find(cache.index, SUBJECT_LISTING, directory);
    if (known && known->round)
        return known;
    struct names all = {0}, kept = {0};
    bool is_known = known && known->finding == FOUND,
         is_read = !known && names_read(&all, directory);
    struct bytes fresh = names_finish(&all);
    if (is_known || is_read)
        keep_listed(&kept, directory, is_known ? entry_value(known) : fresh.data);
    else
        keep_cached(&kept, directory);
    struct bytes listing = names_finish(&kept);
    add_mark(SUBJECT_LISTING, directory, WRITTEN, listing);
    bytes_free(&listing);
    bytes_free(&fresh);
    return index_find(cache.index, SUBJECT_LISTING, directory);
}

void invalidation_note_write(const char *path) {
    char parent[STAGE_PATH_SIZE];
    stage_parent(path, parent);
    const struct entry *status = index_find(cache.index, SUBJECT_STATUS, path);
    if (listing_find(mark_directory(parent), strrchr(path, '/') + 1) && !(status && status->round))
        add_mark(SUBJECT_STATUS, path, DIRECT, (struct bytes){0});
}

static void check(const struct entry *entry) {
    const struct stat *before = entry_value(entry);
    struct stat now;
    bool exists = lstat(entry->key, &now) == 0;
    if (entry->finding == MISSING ? !exists && errno == ENOENT
                                  : exists && source_is_same(before, &now))
        return;
    if (entry->finding == FOUND && exists && S_ISDIR(now.st_mode) && now.st_ino == before->st_ino)
        mark_directory(entry->key);
    else
        invalidation_note_write(entry->key);
}

void invalidation_sweep(void) {
    for (const struct entry *at = cache_next(NULL); at; at = cache_next(at))
        if (at->subject == SUBJECT_STATUS && at->finding != DIRECT &&
            at == index_find(cache.index, SUBJECT_STATUS, at->key))
            check(at);
}

void invalidation_watch(const char *directory) {
    if (index_find(cache.index, SUBJECT_WATCH, directory) ||
        !cache_add(&(struct entry){.subject = SUBJECT_WATCH}, directory, NULL))
        return;
    int number = inotify_add_watch(notifier.descriptor, directory,
                                   IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE);
    while (number > 0 && watched_directories.count < (size_t)number)
        words_add(&watched_directories, directory);
}

static void take_event(const struct inotify_event *event) {
    if (event->mask & IN_Q_OVERFLOW)
        invalidation_sweep();
    if (!event->len || event->mask == (IN_ATTRIB | IN_ISDIR) || event->wd < 1 ||
        (size_t)event->wd > watched_directories.count)
        return;
    char *path = text_format("%s/%s", watched_directories.items[event->wd - 1], event->name);
    if (strlen(path) < STAGE_PATH_SIZE)
        invalidation_note_write(path);
    free(path);
}

static void on_events(struct watched *watched) {
    _Alignas(struct inotify_event) char events[16 << 10];
    ssize_t size = read(watched->descriptor, events, sizeof events);
    for (const char *at = events; at < events + size;) {
        const struct inotify_event *event = (const void *)at;
        take_event(event);
        at += sizeof *event + event->len;
    }
    finish();
}

void invalidation_start(void (*on_mark)(const struct entry *mark), void (*on_done)(void)) {
    announce = on_mark;
    finish = on_done;
    notifier = (struct watched){inotify_init1(IN_NONBLOCK | IN_CLOEXEC), on_events};
    if (notifier.descriptor >= 0)
        loop_add(&notifier);
}
