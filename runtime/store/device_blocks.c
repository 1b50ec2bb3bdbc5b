#include "store/device_blocks.h"

#include "store/blocks.h"

static bool is_same_device(struct device a, struct device b) {
    return a.access == b.access && a.number == b.number;
}

static bool can_be_summed(const struct device_block *block, struct device device) {
    return is_same_device(block->device, device) && (uintptr_t)block->start % sizeof(uint64_t) == 0;
}

// In one call, since each takes as long as one thread of the device does for its block.
static void sum_on(struct device device, struct buffer *blocks) {
    struct buffer entries = {0};
    BUFFER_EACH(blocks, const struct device_block, block)
        if (can_be_summed(block, device))
            BUFFER_PUSH(&entries, struct sum, .low = (uintptr_t)block->start);
    struct sum *sum = BUFFER_AT(&entries, struct sum, 0);
    if (sum && device.access->sum_blocks(device.number, sum, BUFFER_COUNT(&entries, struct sum)))
        BUFFER_EACH(blocks, struct device_block, block)
            if (can_be_summed(block, device))
                block->sum = *sum++;
    buffer_release(&entries);
}

static void add_once(struct buffer *devices, struct device device) {
    BUFFER_EACH(devices, const struct device, known)
        if (is_same_device(*known, device))
            return;
    buffer_append(devices, &device, sizeof device);
}

void device_blocks_list(const struct draft *draft, struct buffer *blocks) {
    struct buffer devices = {0};
    blocks->size = 0;
    BUFFER_EACH(&draft->loans, const struct loan, loan) {
        if (!loan->device.access)
            continue;
        size_t end = (loan->offset + loan->size) / BLOCK_BYTES;
        for (size_t index = blocks_in(loan->offset); index < end; index++)
            BUFFER_PUSH(blocks, struct device_block, .index = index,
                        .start = loan->start + (index * BLOCK_BYTES - loan->offset),
                        .device = loan->device);
        if (loan->device.access->sum_blocks)
            add_once(&devices, loan->device);
    }
    BUFFER_EACH(&devices, const struct device, device)
        sum_on(*device, blocks);
    buffer_release(&devices);
}

// That takes longer than many copies, so an image that grows a little stays pinned.
static void pin(struct buffer *image, const struct device_access *access) {
    if (image->pinned >= image->size || !access->pin)
        return;
    buffer_unpin(image);
    size_t wanted = image->size + image->size / 64 + (1 << 20);
    wanted = wanted < image->capacity ? wanted : image->capacity;
    image->unpin = access->unpin;
    image->pinned = access->pin(image->data, wanted) ? wanted : 0;
}

static bool has_changed(const struct device_block *block, struct reader had) {
    return !block->sum.high || !sums_are_equal(block->sum, sum_at(had, block->index));
}

static bool follows(const struct device_block *block) {
    return block->index == block[-1].index + 1 && block->start == block[-1].start + BLOCK_BYTES;
}

void device_blocks_start_copy(const struct buffer *blocks, struct reader had,
                              struct buffer *image) {
    const struct device_block *all = BUFFER_AT(blocks, const struct device_block, 0);
    size_t count = BUFFER_COUNT(blocks, struct device_block);
    if (count)
        pin(image, all->device.access);
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        if (!has_changed(&all[first], had))
            continue;
        while (end < count && follows(&all[end]) && has_changed(&all[end], had))
            end++;
        struct device device = all[first].device;
        device.access->start_copy(device.number, image->data + all[first].index * BLOCK_BYTES,
                                  all[first].start, (end - first) * BLOCK_BYTES, FROM_DEVICE);
    }
}

void device_blocks_finish_copy(const struct buffer *blocks) {
    struct device last = {0};
    BUFFER_EACH(blocks, const struct device_block, block) {
        if (!is_same_device(block->device, last))
            block->device.access->finish_copies(block->device.number);
        last = block->device;
    }
}
