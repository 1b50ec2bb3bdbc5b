#include "replay/protect.h"

#include "resil.h"
#include "state/location.h"

#include <string.h>

static struct buffer protected_ranges;

void resil_unprotect(void *address) {
    BUFFER_EACH(&protected_ranges, struct range, range)
        if (range->start == address) {
            protected_ranges.size -= sizeof *range;
            memmove(range, range + 1,
                    (size_t)(protected_ranges.data + protected_ranges.size - (char *)range));
            return;
        }
}

void resil_protect(void *address, size_t size) {
    resil_unprotect(address);
    BUFFER_PUSH(&protected_ranges, struct range, address, size);
}

void protect_add_roots(struct buffer *roots) {
    BUFFER_EACH(&protected_ranges, const struct range, range)
        BUFFER_PUSH(roots, struct root, "a range given to resil_protect", *range, type_bytes,
                    RESIL_KEPT, NULL);
}

uint64_t protect_digest(void) {
    uint64_t digest = 0;
    BUFFER_EACH(&protected_ranges, const struct range, range)
        digest = hash_mix(hash_mix(digest, (uintptr_t)range->start), range->size);
    return digest;
}

void protect_get(struct buffer *ranges) {
    ranges->size = 0;
    buffer_append(ranges, protected_ranges.data, protected_ranges.size);
}

void protect_set(const struct buffer *ranges) {
    protected_ranges.size = 0;
    buffer_append(&protected_ranges, ranges->data, ranges->size);
}
