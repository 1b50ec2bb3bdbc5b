// The blocks of a draft that lie wholly on a device. The device sums them, so that only those that
// have changed are copied, and the processor need not read them.
#ifndef RESIL_STORE_DEVICE_BLOCKS_H
#define RESIL_STORE_DEVICE_BLOCKS_H

#include "base/draft.h"

struct device_block {
    size_t index; // among the draft's blocks
    const char *start;
    struct device device;
    struct sum sum; // not known if the device cannot sum
};

// Sets `blocks` to them, in order.
void device_blocks_list(const struct draft *draft, struct buffer *blocks);
// Starts to copy those whose sums are not among `had` to their places in `image`.
void device_blocks_start_copy(const struct buffer *blocks, struct reader had, struct buffer *image);
void device_blocks_finish_copy(const struct buffer *blocks);

#endif
