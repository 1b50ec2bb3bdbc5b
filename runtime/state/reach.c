#include "state/reach.h"

#include <string.h>

void reach_begin(struct reach *reach) {
    static struct viewed_row empty;
    views_begin(&reach->views);
    reach->latest = &empty;
    reach->oldest = reach->end;
}

static bool look_alike(const struct type *a, const struct type *b) {
    return a == b || (type_is_plain(a) && type_is_plain(b)) ||
           (a->identity == b->identity && a->size == b->size);
}

static bool agrees(struct view view, const struct type *type, size_t offset) {
    return look_alike(view.type, type) && (type_is_plain(type) || offset == view.offset ||
                                           offset % type->size == view.offset % type->size);
}

// `address` is in a slot of the latest row.
void reach_unusually(struct reach *reach, char *address, const struct type *type) {
    struct viewed_row *viewed = reach->latest;
    uint32_t slot = row_slot_of(&viewed->row, address);
    struct block block = row_block(&viewed->row, slot);
    size_t offset = (size_t)(address - block.start);
    if (block.shape != BLOCK_UNTYPED || offset >= block.size)
        return;
    struct view view = views_get(viewed, slot);
    bool is_typed = type && type->size;
    if (is_typed && !view.type) {
        view.type = type;
        view.offset = offset;
        if (!type_is_plain(type))
            reach_enqueue(reach, block.start, !offset && type->size == block.size ? type : NULL);
    } else if (!is_typed || !agrees(view, type, offset)) {
        view.is_unclear = true;
    } else if (offset < view.offset && type_is_plain(type)) {
        view.offset = offset;
    } else {
        return;
    }
    views_set(viewed, slot, view);
}

// The room of the blocks that were taken is used again, so a long list needs little.
void reach_make_room(struct reach *reach) {
    enum { LEAST_ROOM = 256 };
    size_t left = reach->oldest ? (size_t)(reach->end - reach->oldest) : 0;
    size_t places = 2 * left + LEAST_ROOM;
    if (left)
        memmove(reach->queue.data, reach->oldest, left * sizeof(struct reached));
    reach->queue.size = 0;
    reach->oldest = buffer_extend(&reach->queue, places * sizeof(struct reached));
    reach->end = reach->oldest + left;
    reach->limit = reach->oldest + places;
}

struct view reach_view_of(const struct reach *reach, const char *start, struct block *block) {
    const struct viewed_row *viewed = views_row_at(&reach->views, start);
    uint32_t slot = row_slot_of(&viewed->row, start);
    *block = row_block(&viewed->row, slot);
    return views_get(viewed, slot);
}
