// A used run of the heap as a row of equal slots; a large block is a row of one. A row is looked up
// once, and then describes any of its blocks without the page table.
#ifndef RESIL_STATE_ROWS_H
#define RESIL_STATE_ROWS_H

#include "state/slab.h"

// Stale once a block is allocated or resized in its run.
struct row {
    char *start;
    uint32_t *tags;
    size_t slot_size;
    uint32_t slots; // the rest have never been handed out
    uint32_t reciprocal;
};

ALWAYS_INLINE struct row row_of(struct zone *zone, uint32_t first) {
    struct page *run = &zone->pages[first];
    char *start = zone_page_address(zone, first);
    if (run->kind == RUN_LARGE)
        return (struct row){start + run->offset, &run->tag, run->size, 1, 0};
    const struct size_class *class = &slab_classes[run->size_class];
    return (struct row){start, slab_tags(start, class), class->size, run->slab.touched,
                        class->reciprocal};
}

// `address` is in the row's run. The slot may be past the last.
ALWAYS_INLINE uint32_t row_slot_of(const struct row *row, const volatile void *address) {
    return (uint32_t)(((uintptr_t)address - (uintptr_t)row->start) * row->reciprocal >> 32);
}

// The shape is 0 if the slot is free.
ALWAYS_INLINE struct block row_block(const struct row *row, uint32_t slot) {
    uint32_t tag = row->tags[slot];
    return (struct block){.start = row->start + slot * row->slot_size,
                          .size = row->slot_size - (tag >> SHAPE_BITS & SLACK_MASK),
                          .shape = tag & SHAPE_MASK,
                          .type = tag >> TYPE_SHIFT};
}

struct row_cursor {
    struct row row;
    unsigned zone;
    uint32_t first_page;
    uint32_t pages;
};

// Moves to the next row, by rising address. Start with a zeroed cursor, and stop at false.
bool rows_next(struct row_cursor *cursor);

uint32_t row_count(const struct row *row, enum block_shape shape);

#endif
