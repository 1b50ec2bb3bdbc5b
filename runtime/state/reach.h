// Follows typed pointers into untyped blocks, which then take their type from the pointer.
#ifndef RESIL_STATE_REACH_H
#define RESIL_STATE_REACH_H

#include "state/views.h"

// A block that has got a view, and is still to be scanned by it.
struct reached {
    char *start;
    const struct type *single; // null unless the block is just one object
};

struct reach {
    struct views views;
    struct viewed_row *latest; // that a pointer has led to, and the next one is likely to
    struct buffer queue;
    struct reached *oldest, *end, *limit; // in the queue
};

// Starts afresh, in the memory of the last scan.
void reach_begin(struct reach *reach);

// The rare steps of the functions below.
void reach_unusually(struct reach *reach, char *address, const struct type *type);
void reach_make_room(struct reach *reach);

ALWAYS_INLINE void reach_enqueue(struct reach *reach, char *start, const struct type *single) {
    if (__builtin_expect(reach->end == reach->limit, 0))
        reach_make_room(reach);
    *reach->end++ = (struct reached){start, single};
}

// `type` is what `address` is said to point to. Returns false if that is outside the heap.
ALWAYS_INLINE bool reach_follow(struct reach *reach, char *address, const struct type *type) {
    struct viewed_row *viewed = reach->latest;
    size_t distance = (uintptr_t)address - (uintptr_t)viewed->row.start;
    if (distance >= viewed->span) {
        if (!heap_contains(address))
            return false;
        if (!(viewed = views_row_at(&reach->views, address)))
            return true;
        distance = (uintptr_t)address - (uintptr_t)viewed->row.start;
        if (distance >= viewed->span)
            return true;
        reach->latest = viewed;
    }
    uint32_t slot = row_slot_of(&viewed->row, address);
    if (!views_is_usual(viewed, slot, distance, type) || viewed->marks[slot] == VIEW_OWN)
        reach_unusually(reach, address, type);
    else if (views_set_usual(viewed, slot))
        reach_enqueue(reach, address, type);
    return true;
}

// Takes the block that was reached first. Returns false if none is left.
ALWAYS_INLINE bool reach_take(struct reach *reach, struct reached *block) {
    if (reach->oldest == reach->end)
        return false;
    *block = *reach->oldest++;
    return true;
}

// Describes a block that has been taken.
struct view reach_view_of(const struct reach *reach, const char *start, struct block *block);

#endif
