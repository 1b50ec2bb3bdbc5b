// One rank's checkpoints in memory. There is room for two, so the last good one stays whole while
// the next is written. What never changes, such as the set-up log, is stored once beside them.
#ifndef RESIL_STORE_CACHE_H
#define RESIL_STORE_CACHE_H

#include "base/buffer.h"

struct copy {
    uint64_t epoch; // counts checkpoints from 1; 0 while the copy is not whole
    size_t log_size;
    struct buffer image;
    struct buffer sums; // tell what the image holds, whatever the epoch; empty if that is unknown
};

struct cache {
    struct copy copies[2];
    struct buffer log; // only grows; each copy needs its first `log_size` bytes
};

#define CACHE_EMPTY                                                                                \
    {.copies = {{.image = IMAGE_BUFFER}, {.image = IMAGE_BUFFER}}, .log = LOG_BUFFER}

void cache_swap(struct cache *a, struct cache *b);
void cache_release(struct cache *cache);

// Returns the copy that is not epoch - 1, to be overwritten.
struct copy *cache_begin(struct cache *cache, uint64_t epoch);
// Gives up epoch - 1, and moves its memory to the copy for `epoch`, which must have been begun.
void cache_reuse_last(struct cache *cache, uint64_t epoch);
// Gives back its memory.
void cache_empty(struct copy *copy);
// Marks the copy as whole, with the log as it is now.
void cache_seal(struct cache *cache, struct copy *copy, uint64_t epoch);
struct copy *cache_find(struct cache *cache, uint64_t epoch);
// Forgets all that `epoch` does not need; everything, if the cache lacks that epoch.
void cache_keep_only(struct cache *cache, uint64_t epoch);

// What this process has in memory.
struct caches {
    uint64_t epoch; // of the last checkpoint
    struct cache own;
    struct cache held; // a copy of another rank's, or parity
    int held_rank;     // that other rank, except during a repair
};

extern struct caches caches;

#endif
