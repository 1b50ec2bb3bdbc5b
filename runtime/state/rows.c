#include "state/rows.h"

bool rows_next(struct row_cursor *cursor) {
    uint32_t first = cursor->first_page ? cursor->first_page + cursor->pages : 1;
    for (unsigned index = cursor->zone; index < HEAP_ZONES; index++, first = 1) {
        struct zone *zone = zone_at(index);
        for (; first <= zone_top(index); first += zone->pages[first].count) {
            if (zone->pages[first].kind == RUN_FREE)
                continue;
            *cursor =
                (struct row_cursor){row_of(zone, first), index, first, zone->pages[first].count};
            return true;
        }
    }
    return false;
}

uint32_t row_count(const struct row *row, enum block_shape shape) {
    // With a fixed inner length, gcc vectorises the loop at -O2.
    enum { GROUP = 16 };
    const uint32_t *tags = row->tags, *end = tags + row->slots;
    uint32_t count = 0;
    for (; end - tags >= GROUP; tags += GROUP)
        for (int i = 0; i < GROUP; i++)
            count += (tags[i] & SHAPE_MASK) == shape;
    for (; tags < end; tags++)
        count += (*tags & SHAPE_MASK) == shape;
    return count;
}
