#include "state/views.h"

#include <string.h>

// No shape has all its bits set.
#define NO_TAG UINT32_MAX

static void *extend_zeroed(struct buffer *buffer, size_t size) {
    return memset(buffer_extend(buffer, size), 0, size);
}

// Returns how many slots they have.
static size_t list_rows(struct buffer *rows) {
    size_t slots = 0;
    for (struct row_cursor at = {0}; rows_next(&at);) {
        uint32_t untyped = row_count(&at.row, BLOCK_UNTYPED);
        if (!untyped)
            continue;
        BUFFER_PUSH(rows, struct viewed_row, .row = at.row, .span = at.row.slots * at.row.slot_size,
                    .usual_tag = NO_TAG, .untyped = untyped, .first_page = at.first_page,
                    .pages = at.pages);
        slots += at.row.slots;
    }
    return slots;
}

static void enter_pages(struct views *views, struct viewed_row *viewed) {
    struct buffer *pages = &views->pages[zone_index(viewed->row.start)];
    uint32_t end = viewed->first_page + viewed->pages;
    extend_zeroed(pages, end * sizeof(void *) - pages->size);
    for (uint32_t page = viewed->first_page; page < end; page++)
        *BUFFER_AT(pages, struct viewed_row *, page) = viewed;
}

void views_begin(struct views *views) {
    views->rows.size = views->marks.size = views->own.size = 0;
    for (unsigned zone = 0; zone < HEAP_ZONES; zone++)
        views->pages[zone].size = 0;
    size_t slots = list_rows(&views->rows);
    uint8_t *marks = extend_zeroed(&views->marks, slots);
    // These take memory only where they are written.
    struct view *own = buffer_extend(&views->own, slots * sizeof *own);
    BUFFER_EACH(&views->rows, struct viewed_row, viewed) {
        enter_pages(views, viewed);
        viewed->marks = marks;
        viewed->views = own;
        marks += viewed->row.slots;
        own += viewed->row.slots;
    }
}

struct view views_get(const struct viewed_row *viewed, uint32_t slot) {
    enum view_mark mark = viewed->marks[slot];
    return mark == VIEW_OWN ? viewed->views[slot]
                            : (struct view){.type = mark == VIEW_USUAL ? viewed->usual_type : NULL};
}

// What lies before the first of some numbers may be a header.
static bool explains_block(struct view view) {
    return view.type && !view.is_unclear && !(view.offset && type_is_plain(view.type));
}

static bool is_of_one_object(struct view view, struct block block) {
    return view.type && !view.offset && !view.is_unclear && view.type->size == block.size &&
           !type_is_plain(view.type);
}

void views_set(struct viewed_row *viewed, uint32_t slot, struct view view) {
    viewed->explained += explains_block(view) - explains_block(views_get(viewed, slot));
    if (!viewed->usual_type && is_of_one_object(view, row_block(&viewed->row, slot))) {
        viewed->usual_type = view.type;
        viewed->usual_tag = viewed->row.tags[slot];
        viewed->marks[slot] = VIEW_USUAL;
    } else {
        viewed->views[slot] = view;
        viewed->marks[slot] = VIEW_OWN;
    }
}
