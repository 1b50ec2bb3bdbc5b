#include "state/ranges.h"

static char *end_of(struct range range) {
    return range.start + range.size;
}

static int by_start(const void *a, const void *b) {
    const char *left = ((const struct range *)a)->start, *right = ((const struct range *)b)->start;
    return (left > right) - (left < right);
}

void ranges_normalize(struct buffer *ranges) {
    buffer_sort(ranges, sizeof(struct range), by_start);
    size_t kept = 0;
    BUFFER_EACH(ranges, const struct range, range) {
        struct range *last = kept ? BUFFER_AT(ranges, struct range, kept - 1) : NULL;
        if (!range->size)
            continue;
        if (!last || range->start > end_of(*last))
            *BUFFER_AT(ranges, struct range, kept++) = *range;
        else if (end_of(*range) > end_of(*last))
            last->size = (size_t)(end_of(*range) - last->start);
    }
    ranges->size = kept * sizeof(struct range);
}

static const struct range *first_ending_after(const struct buffer *ranges, const char *address) {
    size_t count = BUFFER_COUNT(ranges, struct range), low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (end_of(*BUFFER_AT(ranges, struct range, middle)) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low < count ? BUFFER_AT(ranges, struct range, low) : NULL;
}

bool ranges_hold(const struct buffer *ranges, const void *address) {
    const struct range *range = first_ending_after(ranges, address);
    return range && range_holds(*range, address);
}

bool ranges_next_outside(const struct buffer *holes, struct range *rest, struct range *part) {
    char *start = rest->start, *end = end_of(*rest);
    const struct range *hole = first_ending_after(holes, start);
    if (hole && hole->start <= start) {
        start = end_of(*hole);
        hole = first_ending_after(holes, start);
    }
    if (start >= end)
        return false;
    char *stop = hole && hole->start < end ? hole->start : end;
    *part = (struct range){start, (size_t)(stop - start)};
    *rest = (struct range){stop, (size_t)(end - stop)};
    return true;
}
