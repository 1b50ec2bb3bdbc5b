// Bytes that have not all been copied yet: large parts are only borrowed, and must stay as they are
// while the draft is read.
#ifndef RESIL_BASE_DRAFT_H
#define RESIL_BASE_DRAFT_H

#include "base/buffer.h"
#include "base/device.h"

struct loan {
    size_t offset; // in the draft
    size_t size;
    const char *start;
    struct device device;
    size_t bytes_before; // of the draft's own
};

struct draft {
    struct buffer bytes; // all that is not borrowed; append to it as to any buffer
    struct buffer loans;
    size_t borrowed;
};

static inline size_t draft_size(const struct draft *draft) {
    return draft->bytes.size + draft->borrowed;
}

void draft_clear(struct draft *draft);
void draft_release(struct draft *draft);

// Appends `size` bytes, and copies them only if they are few.
void draft_borrow_from(struct draft *draft, struct device device, const void *bytes, size_t size);

static inline void draft_borrow(struct draft *draft, const void *bytes, size_t size) {
    draft_borrow_from(draft, (struct device){0}, bytes, size);
}

bool draft_borrows_from_device(const struct draft *draft);

// Where the bytes at `offset` lie, or null if they are not in one piece of the host's memory.
const char *draft_find(const struct draft *draft, size_t offset, size_t size);
void draft_copy(const struct draft *draft, size_t offset, size_t size, char *to);
// Appends all of it.
void draft_write(const struct draft *draft, struct buffer *to);

#endif
