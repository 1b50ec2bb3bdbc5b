#include "state/devices/device_heap.h"

#include "base/sizes.h"
#include "base/thread.h"
#include "state/areas.h"
#include "state/devices/devices.h"

#include <string.h>

// One allocation of the driver's. A block never spans two, since networks could not send it.
struct segment {
    struct range range;
    uint64_t used;
    int32_t device;
    uint32_t is_shared; // among small blocks
};

// Work in the queue may still use it, and later work there may have it again at once.
struct queued_block {
    struct range range;
    uint64_t queue;
    int device;
};

enum { LARGEST_SHARING = DEVICE_PAGE_BYTES / 2, QUEUED_ALLOWANCE = 256 << 20 };

static const struct range area = {(char *)AREA_OF_DEVICES, AREAS_END - AREA_OF_DEVICES};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer segments, blocks; // by address; each item begins with its range
static struct buffer queued;

static size_t padded(size_t size) {
    return round_up(size, DEVICE_ALIGNMENT);
}

static char *end_of(struct range range) {
    return range.start + range.size;
}

// The offset of the first item that ends after `address`.
static size_t search(const struct buffer *items, size_t item_size, const void *address) {
    size_t low = 0;
    for (size_t high = items->size / item_size; low < high;) {
        size_t middle = (low + high) / 2;
        if (end_of(*(struct range *)(items->data + middle * item_size)) > (const char *)address)
            high = middle;
        else
            low = middle + 1;
    }
    return low * item_size;
}

static void *find(const struct buffer *items, size_t item_size, const void *address) {
    size_t at = search(items, item_size, address);
    bool is_there = at < items->size && range_holds(*(struct range *)(items->data + at), address);
    return is_there ? items->data + at : NULL;
}

static void *insert(struct buffer *items, const struct range *item, size_t item_size) {
    size_t at = search(items, item_size, item->start);
    buffer_extend(items, item_size);
    memmove(items->data + at + item_size, items->data + at, items->size - at - item_size);
    return memcpy(items->data + at, item, item_size);
}

static struct segment *segment_at(const void *address) {
    return find(&segments, sizeof(struct segment), address);
}

static struct range *block_at(const void *address) {
    return find(&blocks, sizeof(struct range), address);
}

// The first gap of that size between the items that lie in `within`, or null.
static char *find_gap(const struct buffer *items, size_t item_size, struct range within,
                      size_t size) {
    char *start = within.start;
    for (size_t at = search(items, item_size, start); at < items->size; at += item_size) {
        struct range item = *(struct range *)(items->data + at);
        if ((size_t)(item.start - start) >= size || item.start >= end_of(within))
            break;
        start = item.start + padded(item.size);
    }
    return (size_t)(end_of(within) - start) >= size ? start : NULL;
}

static void *add_block(struct segment *segment, struct range block) {
    segment->used += padded(block.size);
    insert(&blocks, &block, sizeof block);
    return block.start;
}

static void free_block(const void *start) {
    struct segment *segment = segment_at(start);
    struct range *block = block_at(start);
    segment->used -= padded(block->size);
    buffer_remove(&blocks, block, sizeof *block);
    if (segment->used)
        return;
    device_backend->unmap(segment->range);
    buffer_remove(&segments, segment, sizeof *segment);
}

void device_heap_settle(void) {
    BUFFER_EACH(&queued, const struct queued_block, block)
        free_block(block->range.start);
    queued.size = 0;
}

static void *take_queued(int device, size_t size, uint64_t queue) {
    BUFFER_EACH(&queued, struct queued_block, block)
        if (block->queue == queue && block->device == device &&
            padded(block->range.size) == padded(size)) {
            char *start = block->range.start;
            block_at(start)->size = size;
            buffer_remove(&queued, block, sizeof *block);
            return start;
        }
    return NULL;
}

static void *take_shared(int device, size_t size) {
    BUFFER_EACH(&segments, struct segment, segment) {
        if (!segment->is_shared || segment->device != device ||
            segment->used + size > segment->range.size)
            continue;
        char *start = find_gap(&blocks, sizeof(struct range), segment->range, size);
        if (start)
            return add_block(segment, (struct range){start, size});
    }
    return NULL;
}

static void *take_free(int device, size_t size) {
    void *start = size <= LARGEST_SHARING ? take_shared(device, size) : NULL;
    if (start)
        return start;
    struct segment fresh = {.range.size = round_up(size, DEVICE_PAGE_BYTES),
                            .device = device,
                            .is_shared = size <= LARGEST_SHARING};
    fresh.range.start = find_gap(&segments, sizeof fresh, area, fresh.range.size);
    if (!fresh.range.start || !device_backend->map(device, fresh.range, area))
        return NULL;
    return add_block(insert(&segments, &fresh.range, sizeof fresh),
                     (struct range){fresh.range.start, size});
}

static bool has_queued_too_much(void) {
    enum { MOST_BLOCKS = 1024 };
    size_t bytes = 0;
    BUFFER_EACH(&queued, const struct queued_block, block)
        bytes += block->range.size;
    return bytes > QUEUED_ALLOWANCE || BUFFER_COUNT(&queued, struct queued_block) > MOST_BLOCKS;
}

void *device_heap_allocate(int device, size_t size, uint64_t queue) {
    if (size > area.size)
        return NULL;
    HOLDING(&lock);
    void *start = take_queued(device, size, queue);
    if (!start && !has_queued_too_much())
        start = take_free(device, size);
    if (start || !queued.size)
        return start;
    device_backend->wait();
    device_heap_settle();
    return take_free(device, size);
}

int device_heap_find_block(const void *start) {
    HOLDING(&lock);
    const struct range *block = block_at(start);
    BUFFER_EACH(&queued, const struct queued_block, released)
        if (released->range.start == start)
            return -1;
    return block && block->start == start ? segment_at(start)->device : -1;
}

void device_heap_release(void *start, uint64_t queue) {
    HOLDING(&lock);
    if (queue)
        BUFFER_PUSH(&queued, struct queued_block, *block_at(start), queue,
                    segment_at(start)->device);
    else
        free_block(start);
}

void device_heap_forget_device(int device) {
    HOLDING(&lock);
    device_backend->wait();
    device_heap_settle();
    for (size_t i = BUFFER_COUNT(&blocks, struct range); i--;) {
        const char *start = BUFFER_AT(&blocks, struct range, i)->start;
        if (segment_at(start)->device == device)
            free_block(start);
    }
}

int device_heap_find(const void *address) {
    HOLDING(&lock);
    const struct segment *segment = segment_at(address);
    return segment ? segment->device : -1;
}

const struct buffer *device_heap_blocks(void) {
    return &blocks;
}

void device_heap_each_range(void (*visit)(int device, struct range range, void *argument),
                            void *argument) {
    const struct range *block = BUFFER_AT(&blocks, const struct range, 0);
    for (size_t left = BUFFER_COUNT(&blocks, struct range); left; left--, block++) {
        const struct segment *segment = segment_at(block->start);
        char *start = block->start;
        while (left > 1 && block[1].start == block->start + padded(block->size) &&
               range_holds(segment->range, block[1].start))
            left--, block++;
        visit(segment->device, (struct range){start, (size_t)(end_of(*block) - start)}, argument);
    }
}

void device_heap_save(struct buffer *image) {
    buffer_append_sized(image, segments.data, segments.size);
    buffer_append_sized(image, blocks.data, blocks.size);
}

static bool has_like(const struct buffer *others, const struct segment *segment) {
    const struct segment *other = find(others, sizeof *other, segment->range.start);
    return other && other->range.start == segment->range.start &&
           other->range.size == segment->range.size && other->device == segment->device;
}

void device_heap_restore(struct reader *saved) {
    struct reader saved_segments = reader_take_sized(saved),
                  saved_blocks = reader_take_sized(saved);
    struct buffer wanted = {0};
    buffer_append(&wanted, saved_segments.at, saved_segments.left);
    BUFFER_EACH(&segments, const struct segment, own)
        if (!has_like(&wanted, own))
            device_backend->unmap(own->range);
    BUFFER_EACH(&wanted, const struct segment, segment)
        if (!has_like(&segments, segment) &&
            !device_backend->map(segment->device, segment->range, area))
            report_fatal("device %d has no room for the checkpoint of this rank; give the spares "
                         "devices of their own, with as much memory as the ranks have",
                         segment->device);
    buffer_swap(&segments, &wanted);
    buffer_release(&wanted);
    blocks.size = queued.size = 0;
    buffer_append(&blocks, saved_blocks.at, saved_blocks.left);
}
