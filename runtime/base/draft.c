#include "base/draft.h"

#include "base/spill.h"

enum { SMALLEST_LOAN = 4096, ALIGNMENT = 8 };

struct piece {
    struct reader bytes;
    struct device device;
};

void draft_clear(struct draft *draft) {
    draft->bytes.size = draft->loans.size = draft->borrowed = 0;
}

void draft_release(struct draft *draft) {
    buffer_release(&draft->bytes);
    buffer_release(&draft->loans);
    draft->borrowed = 0;
}

static void copy_out(struct device device, char *to, const char *from, size_t size) {
    if (device.access)
        device_copy(device, to, from, size, FROM_DEVICE);
    else
        spill_copy(to, from, size);
}

// A ragged end is copied, so that what is aligned in the draft is aligned in its own bytes too.
void draft_borrow_from(struct draft *draft, struct device device, const void *bytes, size_t size) {
    size_t lent = size < SMALLEST_LOAN ? 0 : size - size % ALIGNMENT;
    if (lent)
        BUFFER_PUSH(&draft->loans, struct loan, draft_size(draft), lent, bytes, device,
                    draft->bytes.size);
    draft->borrowed += lent;
    if (size > lent)
        copy_out(device, buffer_extend(&draft->bytes, size - lent), (const char *)bytes + lent,
                 size - lent);
}

bool draft_borrows_from_device(const struct draft *draft) {
    BUFFER_EACH(&draft->loans, const struct loan, loan)
        if (loan->device.access)
            return true;
    return false;
}

// The bytes from `offset` to the end of the piece that holds it.
static struct piece piece_at(const struct draft *draft, size_t offset) {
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
        return (struct piece){{last.start + past, last.size - past}, last.device};
    size_t end = next < count ? loans[next].offset : draft_size(draft);
    return (struct piece){
        .bytes = {draft->bytes.data + last.bytes_before + past - last.size, end - offset}};
}

const char *draft_find(const struct draft *draft, size_t offset, size_t size) {
    struct piece piece = piece_at(draft, offset);
    return size <= piece.bytes.left && !piece.device.access ? piece.bytes.at : NULL;
}

void draft_copy(const struct draft *draft, size_t offset, size_t size, char *to) {
    for (size_t done = 0, length; done < size; done += length) {
        struct piece piece = piece_at(draft, offset + done);
        length = piece.bytes.left < size - done ? piece.bytes.left : size - done;
        copy_out(piece.device, to + done, piece.bytes.at, length);
    }
}

void draft_write(const struct draft *draft, struct buffer *to) {
    draft_copy(draft, 0, draft_size(draft), buffer_extend(to, draft_size(draft)));
}
