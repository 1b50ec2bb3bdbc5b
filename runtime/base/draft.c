#include "base/draft.h"

#include <string.h>

enum { SMALLEST_LOAN = 4096, ALIGNMENT = 8 };

struct loan {
    size_t offset; // in the draft
    size_t size;
    const char *start;
    size_t bytes_before; // of the draft's own
};

void draft_clear(struct draft *draft) {
    draft->bytes.size = draft->loans.size = draft->borrowed = 0;
}

void draft_release(struct draft *draft) {
    buffer_release(&draft->bytes);
    buffer_release(&draft->loans);
    draft->borrowed = 0;
}

// A ragged end is copied, so that what is aligned in the draft is aligned in its own bytes too.
void draft_borrow(struct draft *draft, const void *bytes, size_t size) {
    size_t lent = size < SMALLEST_LOAN ? 0 : size - size % ALIGNMENT;
    if (lent)
        BUFFER_PUSH(&draft->loans, struct loan, draft_size(draft), lent, bytes, draft->bytes.size);
    draft->borrowed += lent;
    if (size > lent)
        buffer_append(&draft->bytes, (const char *)bytes + lent, size - lent);
}

// The bytes from `offset` to the end of the piece that holds it.
static struct reader piece_at(const struct draft *draft, size_t offset) {
    const struct loan *loans = BUFFER_AT(&draft->loans, const struct loan, 0);
    size_t count = BUFFER_COUNT(&draft->loans, struct loan), next = 0;
    for (size_t high = count; next < high;) {
        size_t middle = (next + high) / 2;
        if (loans[middle].offset <= offset)
            next = middle + 1;
        else
            high = middle;
    }
    struct loan last = next ? loans[next - 1] : (struct loan){0};
    size_t past = offset - last.offset;
    if (past < last.size)
        return (struct reader){last.start + past, last.size - past};
    size_t end = next < count ? loans[next].offset : draft_size(draft);
    return (struct reader){draft->bytes.data + last.bytes_before + past - last.size, end - offset};
}

const char *draft_find(const struct draft *draft, size_t offset, size_t size) {
    struct reader piece = piece_at(draft, offset);
    return size <= piece.left ? piece.at : NULL;
}

void draft_copy(const struct draft *draft, size_t offset, size_t size, char *to) {
    for (size_t done = 0, length; done < size; done += length) {
        struct reader piece = piece_at(draft, offset + done);
        length = piece.left < size - done ? piece.left : size - done;
        memcpy(to + done, piece.at, length);
    }
}

void draft_write(const struct draft *draft, struct buffer *to) {
    draft_copy(draft, 0, draft_size(draft), buffer_extend(to, draft_size(draft)));
}
