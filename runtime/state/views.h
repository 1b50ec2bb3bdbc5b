// How typed pointers see the untyped blocks, during one scan. There may be millions, so a view is
// found by its block's page and slot, and most take only a byte.
#ifndef RESIL_STATE_VIEWS_H
#define RESIL_STATE_VIEWS_H

#include "state/rows.h"
#include "state/types.h"

// All zero until a pointer reaches the block.
struct view {
    const struct type *type;
    size_t offset;   // the lowest that is pointed to
    bool is_unclear; // the pointers disagree, or one of them is void *
};

enum view_mark { VIEW_NONE, VIEW_USUAL, VIEW_OWN };

// A row that holds untyped blocks. The usual view is of a block that is just one object.
struct viewed_row {
    struct row row;
    size_t span;        // of its slots
    uint8_t *marks;     // for each slot
    struct view *views; // for each slot, and set if its mark is VIEW_OWN
    const struct type *usual_type;
    uint32_t usual_tag;
    uint32_t untyped;
    uint32_t explained; // those in which the view leaves nothing to guess
    uint32_t first_page;
    uint32_t pages;
};

struct views {
    struct buffer rows;              // struct viewed_row, by rising address
    struct buffer pages[HEAP_ZONES]; // for each page, a pointer to its viewed row or null
    struct buffer marks, own;
};

// Starts afresh, in the memory of the last scan. The heap must not change while they are used.
void views_begin(struct views *views);

// For slots with an untyped block.
struct view views_get(const struct viewed_row *viewed, uint32_t slot);
void views_set(struct viewed_row *viewed, uint32_t slot, struct view view);

// `address` is in the heap's range. Null if its run has no untyped block.
ALWAYS_INLINE struct viewed_row *views_row_at(const struct views *views, const void *address) {
    unsigned zone = zone_index(address);
    uintptr_t page = zone_page_of(zone_at(zone), address);
    const struct buffer *pages = &views->pages[zone];
    return page < BUFFER_COUNT(pages, void *) ? *BUFFER_AT(pages, struct viewed_row *, page) : NULL;
}

// Whether a pointer to `type`, this far into the row, would give its block the usual view.
ALWAYS_INLINE bool views_is_usual(const struct viewed_row *viewed, uint32_t slot, size_t distance,
                                  const struct type *type) {
    return type == viewed->usual_type && slot * viewed->row.slot_size == distance &&
           viewed->row.tags[slot] == viewed->usual_tag;
}

// Gives a block the usual view. Returns false if it has a view already.
ALWAYS_INLINE bool views_set_usual(struct viewed_row *viewed, uint32_t slot) {
    if (viewed->marks[slot] != VIEW_NONE)
        return false;
    viewed->marks[slot] = VIEW_USUAL;
    viewed->explained++;
    return true;
}

#endif
