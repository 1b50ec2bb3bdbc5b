#include "state/zeros.h"

#include <string.h>

enum { PAGE = 4096, SHORTEST_RUN = 256 << 10, MOST_REMEMBERED = 1 << 16 };

static const uint32_t still_zero = UINT32_MAX;

struct late_piece {
    struct range range;
    uint32_t image; // the first in which it was not zeros
};

static char *end_of(struct range range) {
    return range.start + range.size;
}

static struct range between(char *start, const char *end) {
    return (struct range){start, (size_t)(end - start)};
}

static bool is_zero(struct range range) {
    return !*range.start && !memcmp(range.start, range.start + 1, range.size - 1);
}

// An empty one at the end if there is none. Other memory costs one look in each stride.
static struct range first_run(struct range range) {
    enum { STRIDE = SHORTEST_RUN / 2 };
    char *end = end_of(range);
    for (char *page = range.start + -(uintptr_t)range.start % STRIDE; end - page >= PAGE;
         page += STRIDE - (uintptr_t)page % STRIDE) {
        char *first = page;
        while (end - page >= PAGE && is_zero((struct range){page, PAGE}))
            page += PAGE;
        while (page != first && first - range.start >= PAGE &&
               is_zero((struct range){first - PAGE, PAGE}))
            first -= PAGE;
        if (page - first >= SHORTEST_RUN)
            return between(first, page);
    }
    return (struct range){end, 0};
}

static const struct late_piece *first_ending_after(const struct buffer *pieces,
                                                   const char *address) {
    size_t low = 0, count = BUFFER_COUNT(pieces, struct late_piece);
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (end_of(BUFFER_AT(pieces, struct late_piece, middle)->range) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? BUFFER_AT(pieces, const struct late_piece, low) : NULL;
}

static void divide_written(struct zeros *zeros, struct range range, piece_visitor *visit,
                           const void *argument) {
    for (char *at = range.start, *end = end_of(range), *next; at < end; at = next) {
        const struct late_piece *late = first_ending_after(&zeros->before, at);
        bool is_late = late && late->range.start <= at;
        next = !late ? end : is_late ? end_of(late->range) : late->range.start;
        next = next < end ? next : end;
        if (is_late)
            BUFFER_PUSH(&zeros->now, struct late_piece, between(at, next),
                        late->image == still_zero ? zeros->images : late->image);
        else
            visit(argument, between(at, next), is_zero(between(at, next)));
    }
}

void zeros_divide(struct zeros *zeros, struct range range, piece_visitor *visit,
                  const void *argument) {
    for (struct range run; range.size; range = between(end_of(run), end_of(range))) {
        run = first_run(range);
        divide_written(zeros, between(range.start, run.start), visit, argument);
        if (run.size)
            BUFFER_PUSH(&zeros->now, struct late_piece, run, still_zero);
    }
}

static int by_address(const void *left, const void *right) {
    const struct late_piece *a = left, *b = right;
    return (a->range.start > b->range.start) - (a->range.start < b->range.start);
}

static int by_age(const void *left, const void *right) {
    const struct late_piece *a = left, *b = right;
    return a->image == b->image ? by_address(a, b) : (a->image > b->image) - (a->image < b->image);
}

void zeros_finish(struct zeros *zeros, piece_visitor *visit, const void *argument) {
    buffer_sort(&zeros->now, sizeof(struct late_piece), by_age);
    BUFFER_EACH(&zeros->now, const struct late_piece, piece)
        visit(argument, piece->range, piece->image == still_zero);
    buffer_sort(&zeros->now, sizeof(struct late_piece), by_address);
    buffer_swap(&zeros->before, &zeros->now);
    zeros->now.size = 0;
    zeros->images++;
    if (BUFFER_COUNT(&zeros->before, struct late_piece) > MOST_REMEMBERED)
        zeros->before.size = 0;
}

void zeros_release(struct zeros *zeros) {
    buffer_release(&zeros->before);
    buffer_release(&zeros->now);
}

void zeros_clear(struct range range) {
    for (char *at = range.start, *end = end_of(range), *next; at < end; at = next) {
        next = at + (PAGE - (uintptr_t)at % PAGE);
        next = next < end ? next : end;
        if (!is_zero(between(at, next)))
            memset(at, 0, (size_t)(next - at));
    }
}
