#include "base/delta.h"

#include <string.h>

enum { SLACK = 32 << 10, GREATEST_GAP = 4 * SLACK, MOST_PLACES = 1 << 16 };

void delta_begin(struct delta *delta, size_t old_size) {
    delta->old_size = old_size;
    delta->same.size = 0;
    if (delta->places.count > MOST_PLACES)
        map_release(&delta->places);
}

static void note_same(struct delta *delta, size_t start, size_t size) {
    size_t count = BUFFER_COUNT(&delta->same, struct stretch_of_bytes);
    struct stretch_of_bytes *last =
        count ? BUFFER_AT(&delta->same, struct stretch_of_bytes, count - 1) : NULL;
    if (last && last->start + last->size == start)
        last->size += size;
    else
        BUFFER_PUSH(&delta->same, struct stretch_of_bytes, start, size);
}

// The C library's memcmp uses the processor's vectors, and stops at the first difference. Changed
// blocks are copied together, since memcpy bypasses the cache only for long runs.
void delta_copy(struct delta *delta, struct buffer *to, size_t start, const char *from,
                size_t size) {
    char *old = to->data + start;
    size_t done = 0;
    for (size_t at = 0, length; at < size; at += length) {
        length = size - at < DELTA_BLOCK ? size - at : DELTA_BLOCK;
        if (start + at + length > delta->old_size)
            break;
        if (memcmp(old + at, from + at, length) != 0)
            continue;
        memcpy(old + done, from + done, at - done);
        done = at + length;
        note_same(delta, start + at, length);
    }
    memcpy(old + done, from + done, size - done);
}

size_t delta_place(struct delta *delta, uint64_t key, size_t earliest) {
    size_t *place = map_insert(&delta->places, key, NULL);
    if (*place < earliest || *place > earliest + GREATEST_GAP)
        *place = earliest + SLACK;
    return *place;
}

static void add_change(size_t start, size_t end, size_t longest, struct buffer *changes) {
    for (size_t size; start < end; start += size) {
        size = end - start < longest ? end - start : longest;
        BUFFER_PUSH(changes, struct stretch_of_bytes, start, size);
    }
}

void delta_list_changes(const struct delta *delta, size_t size, size_t longest,
                        struct buffer *changes) {
    size_t start = 0;
    BUFFER_EACH(&delta->same, const struct stretch_of_bytes, same) {
        add_change(start, same->start, longest, changes);
        start = same->start + same->size;
    }
    add_change(start, size, longest, changes);
}
