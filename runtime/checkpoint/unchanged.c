#include "checkpoint/unchanged.h"

#include "base/report.h"
#include "state/written_pages.h"
#include "store/blocks.h"

#include <stdlib.h>

enum { SMALLEST_IMAGE = 16 << 20 };
// Each costs two of the process's mappings.
enum { MOST_RANGES = 2048 };

struct block {
    char *source;    // null unless it lies in one piece that can be watched
    struct sum sum;  // zeros if it may have been written since it was read
    bool is_steady;  // its last two sums were equal
    bool is_watched; // since before it was last read
    struct sum sum_before;
};

static struct buffer blocks, known;
static size_t known_bytes;

static struct range range_of(const struct block *block) {
    return (struct range){block->source, BLOCK_BYTES};
}

static void follow_draft(const struct draft *draft) {
    size_t had = BUFFER_COUNT(&blocks, struct block), count = draft_size(draft) / BLOCK_BYTES;
    blocks.size = 0;
    struct block *all = buffer_extend(&blocks, count * sizeof *all);
    for (size_t i = 0; i < count; i++) {
        char *source = (char *)draft_find(draft, i * BLOCK_BYTES, BLOCK_BYTES);
        source = written_pages_can_watch(source) ? source : NULL;
        if (i >= had || !source || source != all[i].source)
            all[i] = (struct block){.source = source};
    }
}

// Gives up the shortest runs of steady blocks until few enough are left.
static void choose_ranges(struct buffer *ranges) {
    BUFFER_EACH(&blocks, const struct block, block)
        if (block->is_steady)
            BUFFER_PUSH(ranges, struct range, block->source, BLOCK_BYTES);
    ranges_normalize(ranges);
    for (size_t least = BLOCK_BYTES; BUFFER_COUNT(ranges, struct range) > MOST_RANGES; least *= 2) {
        BUFFER_EACH(ranges, struct range, range)
            range->size = range->size > least ? range->size : 0;
        ranges_normalize(ranges);
    }
}

// What lies outside `holes` is all of it, or none.
static size_t size_outside(const struct buffer *holes, struct range range) {
    struct range part;
    return ranges_next_outside(holes, &range, &part) ? part.size : 0;
}

static void check(const struct block *block) {
    if (!sums_are_equal(block->sum, sum_of(block->source, BLOCK_BYTES)))
        report_fatal("the memory at %p has changed, though the kernel saw no write",
                     (void *)block->source);
}

struct reader unchanged_find(const struct draft *draft) {
    bool checks = getenv(CHECK_UNCHANGED_VARIABLE);
    known.size = known_bytes = 0;
    if (draft_size(draft) < SMALLEST_IMAGE && !checks) {
        unchanged_forget();
        return reader_of(&known);
    }
    SCOPED_BUFFER(ranges);
    SCOPED_BUFFER(written);
    follow_draft(draft);
    choose_ranges(&ranges);
    bool watches = ranges.size && written_pages_take(&ranges, &written);
    BUFFER_EACH(&blocks, struct block, block) {
        bool was_watched = block->is_watched;
        block->is_watched = watches && block->source && !size_outside(&ranges, range_of(block));
        block->sum_before = block->sum.high ? block->sum : block->sum_before;
        if (!was_watched || !block->is_watched ||
            size_outside(&written, range_of(block)) != BLOCK_BYTES)
            block->sum = (struct sum){0};
        if (block->sum.high && checks)
            check(block);
        known_bytes += block->sum.high ? BLOCK_BYTES : 0;
        buffer_append(&known, &block->sum, sizeof block->sum);
    }
    return reader_of(&known);
}

void unchanged_note_sums(struct reader sums) {
    size_t index = 0;
    BUFFER_EACH(&blocks, struct block, block) {
        block->sum = sum_at(sums, index++);
        block->is_steady = block->source && sums_are_equal(block->sum, block->sum_before);
    }
}

void unchanged_forget(void) {
    written_pages_stop();
    blocks.size = 0;
}

size_t unchanged_bytes(void) {
    return known_bytes;
}
