#include "store/cache.h"

#include "base/spill.h"

struct caches caches = {.own = CACHE_EMPTY, .held = CACHE_EMPTY};

struct copy *cache_begin(struct cache *cache, uint64_t epoch) {
    struct copy *copy = &cache->copies[epoch % 2];
    copy->epoch = 0;
    return copy;
}

void cache_reuse_last(struct cache *cache, uint64_t epoch) {
    struct copy *copy = &cache->copies[epoch % 2], *last = &cache->copies[(epoch - 1) % 2];
    last->epoch = 0;
    buffer_swap(&copy->image, &last->image);
    buffer_swap(&copy->sums, &last->sums);
}

void cache_empty(struct copy *copy) {
    buffer_release(&copy->image);
    buffer_release(&copy->sums);
}

void cache_seal(struct cache *cache, struct copy *copy, uint64_t epoch) {
    copy->log_size = cache->log.size;
    copy->epoch = epoch;
    spill_seal(&copy->image);
    spill_seal(&cache->log);
}

struct copy *cache_find(struct cache *cache, uint64_t epoch) {
    struct copy *copy = &cache->copies[epoch % 2];
    return epoch && copy->epoch == epoch ? copy : NULL;
}

void cache_keep_only(struct cache *cache, uint64_t epoch) {
    const struct copy *kept = cache_find(cache, epoch);
    for (int i = 0; i < 2; i++)
        if (&cache->copies[i] != kept)
            cache->copies[i].epoch = 0;
    cache->log.size = kept ? kept->log_size : 0;
}

void cache_swap(struct cache *a, struct cache *b) {
    struct cache first = *a;
    *a = *b;
    *b = first;
}

void cache_release(struct cache *cache) {
    cache_keep_only(cache, 0);
    for (int i = 0; i < 2; i++)
        cache_empty(&cache->copies[i]);
    buffer_release(&cache->log);
}
