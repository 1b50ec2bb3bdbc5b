// One rank's checkpoints in memory. There is room for two, so the last good one stays whole while
// the next is written. What never changes, such as the set-up log, is stored once beside them.
#ifndef RESIL_STORE_SHELF_H
#define RESIL_STORE_SHELF_H

#include "base/buffer.h"

struct copy {
    uint64_t epoch; // counts checkpoints from 1; 0 while the copy is not whole
    size_t log_size;
    struct buffer image;
    struct buffer sums; // tell what the image holds, whatever the epoch; empty if that is unknown
};

struct shelf {
    struct copy copies[2];
    struct buffer log; // only grows; each copy needs its first `log_size` bytes
};

#define SHELF_EMPTY                                                                                \
    {                                                                                              \
        .log = {.may_spill = true }                                                                \
    }

void shelf_swap(struct shelf *a, struct shelf *b);
void shelf_release(struct shelf *shelf);

// Returns the copy that is not epoch - 1, to be overwritten.
struct copy *shelf_begin(struct shelf *shelf, uint64_t epoch);
// Gives up epoch - 1, and moves its memory to the copy for `epoch`, which must have been begun.
void shelf_reuse_last(struct shelf *shelf, uint64_t epoch);
// Marks the copy as whole, with the log as it is now.
void shelf_seal(const struct shelf *shelf, struct copy *copy, uint64_t epoch);
struct copy *shelf_find(struct shelf *shelf, uint64_t epoch);
// Forgets all that `epoch` does not need; everything, if the shelf lacks that epoch.
void shelf_keep_only(struct shelf *shelf, uint64_t epoch);

#endif
