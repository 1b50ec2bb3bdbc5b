// One rank's checkpoints in memory. There is room for two, so the last good one stays whole while
// the next is written. What never changes, such as the set-up log, is stored once beside them.
#ifndef RESIL_STORE_SHELF_H
#define RESIL_STORE_SHELF_H

#include "base/buffer.h"

struct copy {
    uint64_t epoch; // counts checkpoints from 1; 0 while the copy is not whole
    size_t log_size;
    struct buffer image;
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

// The copy that shelf_begin would empty.
const struct copy *shelf_overwritten(const struct shelf *shelf, uint64_t epoch);
// Empties the copy that is not epoch - 1 and returns it.
struct copy *shelf_begin(struct shelf *shelf, uint64_t epoch);
// Marks the copy as whole, with the log as it is now.
void shelf_seal(const struct shelf *shelf, struct copy *copy, uint64_t epoch);
struct copy *shelf_find(struct shelf *shelf, uint64_t epoch);
// Forgets all that `epoch` does not need; everything, if the shelf lacks that epoch.
void shelf_keep_only(struct shelf *shelf, uint64_t epoch);

#endif
