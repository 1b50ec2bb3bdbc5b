#include "migrate/clone.h"

#include "checkpoint/redundancy/redundancy.h"
#include "checkpoint/redundancy/standby.h"
#include "job/job.h"
#include "store/blocks.h"
#include "store/cache.h"
#include "ulfm/tags.h"
#include "ulfm/team.h"

enum { OWN, HELD, CACHES };

struct heading {
    uint64_t epoch;
    int64_t held_rank;
    struct outline {
        size_t log_from, log_size;
        size_t image_size, sums_size;
        size_t runs_size;
    } outlines[CACHES];
};

// What the spare has once the messages under way have arrived.
static struct heading sent;
static struct buffer sums_sent[CACHES];

static struct buffer runs[CACHES];
static struct posted posted;
static bool is_sound;

static struct cache *cache_at(int index) {
    return index == OWN ? &caches.own : &caches.held;
}

static size_t post(const void *bytes, size_t size, int process) {
    team_post_send(&posted, bytes, size, (struct endpoint){team.everyone, process, TAG_CLONE});
    return size;
}

static bool take(void *place, size_t size, int process) {
    struct posted receives = {0};
    team_post_receive(&receives, place, size, (struct endpoint){team.everyone, process, TAG_CLONE});
    return team_complete(&receives);
}

// Parity has a manifest in the place of sums.
static void find_sums(int index, const struct copy *copy, struct buffer *sums) {
    if (index == OWN || !redundancy.groups.count) {
        buffer_append(sums, copy->sums.data, copy->sums.size);
        return;
    }
    struct draft whole = {0};
    draft_borrow(&whole, copy->image.data, copy->image.size);
    blocks_sum(&whole, 0, sums);
    draft_release(&whole);
}

static void list_changes(int index, const struct copy *copy) {
    struct buffer sums = {0};
    find_sums(index, copy, &sums);
    struct reader had = is_sound ? reader_of(&sums_sent[index]) : (struct reader){0};
    blocks_list_changes(had, reader_of(&sums), copy->image.size, SIZE_MAX, &runs[index]);
    buffer_swap(&sums, &sums_sent[index]);
    buffer_release(&sums);
}

// No rollback goes past the first copy, so the logs still begin with what it had of them.
static struct outline outline(int index) {
    const struct copy *copy = cache_find(cache_at(index), caches.epoch);
    list_changes(index, copy);
    bool has_start = is_sound && (index == OWN || sent.held_rank == caches.held_rank);
    return (struct outline){has_start ? sent.outlines[index].log_size : 0, copy->log_size,
                            copy->image.size, copy->sums.size, runs[index].size};
}

size_t clone_send(int process) {
    sent = (struct heading){caches.epoch, caches.held_rank, {outline(OWN), outline(HELD)}};
    posted.has_failed = false;
    is_sound = true;
    size_t bytes = post(&sent, sizeof sent, process);
    for (int index = OWN; index < CACHES; index++) {
        struct cache *cache = cache_at(index);
        const struct copy *copy = cache_find(cache, caches.epoch);
        size_t from = sent.outlines[index].log_from;
        bytes += post(cache->log.data + from, copy->log_size - from, process);
        bytes += post(copy->sums.data, copy->sums.size, process);
        bytes += post(runs[index].data, runs[index].size, process);
        BUFFER_EACH(&runs[index], const struct run, run)
            bytes += post(copy->image.data + run->offset, run->size, process);
    }
    return bytes;
}

bool clone_await(void) {
    return team_complete(&posted);
}

void clone_forget(void) {
    is_sound = false;
}

// Keeps the first `from` bytes.
static bool take_rest(struct buffer *buffer, size_t from, size_t size, int process) {
    buffer->size = from;
    bool done = take(buffer_extend(buffer, size - from), size - from, process);
    buffer->size = done ? size : from;
    return done;
}

static bool take_cache(int index, const struct heading *heading, int process) {
    const struct outline *outline = &heading->outlines[index];
    struct cache *cache = cache_at(index);
    struct copy *copy = cache_begin(cache, heading->epoch);
    if (cache_find(cache, caches.epoch))
        cache_reuse_last(cache, heading->epoch);
    standby_give(copy);
    copy->image.size = 0;
    buffer_extend(&copy->image, outline->image_size);
    bool done = take_rest(&cache->log, outline->log_from, outline->log_size, process) &&
                take_rest(&copy->sums, 0, outline->sums_size, process) &&
                take_rest(&runs[index], 0, outline->runs_size, process);
    BUFFER_EACH(&runs[index], const struct run, run)
        done = done && take(copy->image.data + run->offset, run->size, process);
    if (done)
        cache_seal(cache, copy, heading->epoch);
    else
        copy->sums.size = 0;
    return done;
}

bool clone_receive(int process) {
    struct heading heading;
    if (!take(&heading, sizeof heading, process) || !take_cache(OWN, &heading, process) ||
        !take_cache(HELD, &heading, process))
        return false;
    caches.epoch = heading.epoch;
    caches.held_rank = (int)heading.held_rank;
    return true;
}
