// The main thread's newest small block, while its slab is sure to exist. Most blocks are given a
// type at once, and this spares them the search for their tag.
#ifndef RESIL_STATE_NEWEST_H
#define RESIL_STATE_NEWEST_H

#include "base/context.h"
#include "state/slab.h"

struct newest {
    const void *start;
    uint32_t *tag;
};

extern struct newest heap_newest;

// Returns false unless `start` is that block, and has no type yet.
static inline bool newest_set_type(const volatile void *start, enum block_shape shape,
                                   unsigned type) {
    if (!context.main_thread || !start || start != heap_newest.start ||
        (*heap_newest.tag & SHAPE_MASK) != BLOCK_UNTYPED)
        return false;
    tag_set_type(heap_newest.tag, shape, type);
    return true;
}

#endif
