// The layout of small blocks. A slab is a run of equal slots, with a tag for each at its end.
// Checkpoint files hold slabs as they are, so this is part of their format.
#ifndef RESIL_STATE_SLAB_H
#define RESIL_STATE_SLAB_H

#include "state/zone.h"

enum { SLAB_PAGES = 16, SLAB_BYTES = SLAB_PAGES * PAGE_BYTES, SMALL_LIMIT = 8192 };

// A tag holds the shape, then the unused bytes of the slot, then the type. A free slot has shape 0,
// and above it the next free slot.
enum { SHAPE_BITS = 3, SLACK_BITS = 12, TYPE_SHIFT = SHAPE_BITS + SLACK_BITS };
enum { SHAPE_MASK = (1 << SHAPE_BITS) - 1, SLACK_MASK = (1 << SLACK_BITS) - 1 };

static inline void tag_set_type(uint32_t *tag, enum block_shape shape, unsigned type) {
    *tag = (*tag & SLACK_MASK << SHAPE_BITS) | shape | type << TYPE_SHIFT;
}

struct size_class {
    uint32_t size;
    uint32_t slots;
    uint32_t reciprocal;
    uint32_t tags_offset;
};

#define SLOTS_OF(size) (SLAB_BYTES / ((size) + 4))
#define CLASS(size) {size, SLOTS_OF(size), UINT32_MAX / (size) + 1, SLAB_BYTES - 4 * SLOTS_OF(size)}
#define DOUBLING(from)                                                                             \
    CLASS((from) * 5 / 4), CLASS((from) * 6 / 4), CLASS((from) * 7 / 4), CLASS((from) * 2)
static const struct size_class slab_classes[SIZE_CLASSES] = {
    CLASS(16),     CLASS(32),      CLASS(48),      CLASS(64),     CLASS(80),
    CLASS(96),     CLASS(112),     CLASS(128),     DOUBLING(128), DOUBLING(256),
    DOUBLING(512), DOUBLING(1024), DOUBLING(2048), DOUBLING(4096)};
#undef DOUBLING
#undef CLASS
#undef SLOTS_OF

// Fills the steps of 16 bytes that lie in a quarter of the way from `from` to twice that.
#define QUARTER(from, quarter, first)                                                              \
    [(from) * (4 + (quarter)) / 64 ...(from) * (5 + (quarter)) / 64 - 1] = ((first) + (quarter))
#define DOUBLING(from, first)                                                                      \
    QUARTER(from, 0, first), QUARTER(from, 1, first), QUARTER(from, 2, first),                     \
        QUARTER(from, 3, first)
#define UP_TO_128 0, 1, 2, 3, 4, 5, 6, 7
static const uint8_t slab_class_by_step[SMALL_LIMIT / 16] = {
    UP_TO_128,          DOUBLING(128, 8),   DOUBLING(256, 12), DOUBLING(512, 16),
    DOUBLING(1024, 20), DOUBLING(2048, 24), DOUBLING(4096, 28)};
#undef UP_TO_128
#undef DOUBLING
#undef QUARTER

// `size` is from 1 to SMALL_LIMIT.
static inline unsigned slab_class_of(size_t size) {
    return slab_class_by_step[(size - 1) / 16];
}

static inline uint32_t *slab_tags(char *slab, const struct size_class *class) {
    return (uint32_t *)(void *)(slab + class->tags_offset);
}

#endif
