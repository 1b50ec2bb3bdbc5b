// Walks the state by its types and finds all that a plain copy of the bytes would get wrong.
#ifndef RESIL_STATE_SCAN_H
#define RESIL_STATE_SCAN_H

#include "state/anchors.h"

enum fixup_kind {
    FIXUP_RELOCATE, // the slot gets the address of `value`; `size` is the code of its pointee
    FIXUP_ANCHOR,   // the slot gets what the slot `value` held on arrival
    FIXUP_LEFTOVER, // the same if there is such an anchor; nothing live is known to be behind it
    FIXUP_OWN,      // the slot keeps this process's pointer, for a serializer to work on
    FIXUP_RESOURCE, // `size` bytes keep what this process has there
    // These two are for a later build, and come before a FIXUP_RELOCATE.
    FIXUP_EITHER,    // it may mean the location `slot` or `value`, so the two must be one address
    FIXUP_AS_SET_UP, // in its place, the slot gets what the slot `value` held on arrival
};

struct fixup {
    struct location slot;
    struct location value;
    uint32_t kind;
    uint32_t size;
};

// An object that its serializer saves. If `indirect`, `place` holds a pointer to it.
struct serialized {
    char *place;
    const struct type *type;
    bool indirect;
};

struct findings {
    struct buffer fixups;
    struct buffer serialized;
    struct buffer skipped; // struct range, sorted
    struct problem problem;
    struct problem guess; // where the first pointer was guessed
};

static inline void findings_release(struct findings *findings) {
    buffer_release(&findings->fixups);
    buffer_release(&findings->serialized);
    buffer_release(&findings->skipped);
}

// Fills `anchors`, on arrival.
void scan_for_anchors(const struct buffer *roots, struct anchors *anchors);
// Starts `findings` afresh. Returns false if the state cannot be saved.
bool scan_for_fixups(const struct buffer *roots, const struct anchors *anchors,
                     struct findings *findings);

// Whether a root's bytes are left out.
bool scan_skips(const struct root *root);

#endif
