#include "checkpoint/saving.h"

#include "base/report.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/unchanged.h"
#include "job/job.h"
#include "store/blocks.h"
#include "store/cache.h"

#include <string.h>

static struct outgoing promise;

static size_t log_sent(void) {
    const struct copy *last = cache_find(&caches.own, caches.epoch);
    return last ? last->log_size : 0;
}

static bool needs_sums(const struct draft *image) {
    return transfer_is_needed() || draft_borrows_from_device(image);
}

static const struct copy *write_copy(const struct draft *image, uint64_t epoch, bool keeps_last,
                                     struct reader known) {
    struct copy *own = cache_begin(&caches.own, epoch);
    if (!keeps_last) {
        flush_let_go(own);
        cache_empty(own);
        cache_reuse_last(&caches.own, epoch);
    }
    flush_let_go(own);
    if (needs_sums(image)) {
        blocks_overwrite(&own->image, &own->sums, image, known);
    } else {
        own->image.size = own->sums.size = 0;
        draft_write(image, &own->image);
    }
    cache_seal(&caches.own, own, epoch);
    return own;
}

static struct outgoing describe(const struct copy *own, size_t log_sent) {
    static struct draft whole;
    draft_clear(&whole);
    draft_borrow(&whole, own->image.data, own->image.size);
    return (struct outgoing){
        .epoch = own->epoch, .image = &whole, .sums = reader_of(&own->sums), .log_sent = log_sent};
}

struct outgoing saving_copy(const struct draft *image) {
    size_t sent = log_sent();
    struct reader known = needs_sums(image) ? unchanged_find(image) : (struct reader){0};
    const struct copy *own = write_copy(image, caches.epoch + 1, settings.spares, known);
    unchanged_note_sums(reader_of(&own->sums));
    return describe(own, sent);
}

struct outgoing saving_promise(const struct draft *image) {
    static struct buffer sums;
    struct reader known = unchanged_find(image);
    sums.size = 0;
    buffer_append(&sums, known.at, known.left);
    blocks_sum(image, known.left / sizeof(struct sum), &sums);
    unchanged_note_sums(reader_of(&sums));
    promise = (struct outgoing){.epoch = caches.epoch + 1,
                                .image = image,
                                .is_scattered = true,
                                .sums = reader_of(&sums),
                                .log_sent = log_sent()};
    cache_seal(&caches.own, cache_begin(&caches.own, promise.epoch), promise.epoch);
    return promise;
}

// It reads all again, since a thread may have written what was unchanged.
bool saving_keep_promise(void) {
    const struct copy *own = write_copy(promise.image, promise.epoch, false, (struct reader){0});
    promise.image = NULL;
    return memcmp(own->sums.data, promise.sums.at, promise.sums.left) == 0;
}

void saving_resolve(uint64_t epoch) {
    if (promise.image && promise.epoch == epoch && !saving_keep_promise())
        report_fatal("a thread changed the state of rank %d while a failure interrupted its "
                     "checkpoint; run with --transfer wait",
                     job.rank);
    promise.image = NULL;
}

struct outgoing saving_describe(void) {
    return describe(cache_find(&caches.own, caches.epoch), 0);
}

struct outgoing saving_adopt(void) {
    struct copy *own = cache_find(&caches.own, caches.epoch);
    struct outgoing outgoing = describe(own, 0);
    blocks_sum(outgoing.image, 0, &own->sums);
    outgoing.sums = reader_of(&own->sums);
    return outgoing;
}
