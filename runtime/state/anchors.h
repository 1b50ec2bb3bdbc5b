// What one process saw when it first came to a loop by some route. A pointer to memory that is not
// the program's cannot be relocated; but if it has not changed since then, a restore can give it
// the value that the restoring process saw in the same slot.
#ifndef RESIL_STATE_ANCHORS_H
#define RESIL_STATE_ANCHORS_H

#include "state/foreign.h"
#include "state/location.h"

struct anchors {
    struct map
        values; // from the hash of a slot's location to the pointer there; null for a resource
    struct map slots;   // from a pointer to the location of a slot that held it
    struct buffer kept; // struct range
    // The same two for pointers to the stack and to globals, which a later build may need.
    struct map inner_values, inner_slots;
    uint64_t heap_layout;
    struct buffer untyped; // for each module, a digest of its untyped variables
    struct audit audit;
};

static inline void anchors_release(struct anchors *anchors) {
    map_release(&anchors->values);
    map_release(&anchors->slots);
    map_release(&anchors->inner_values);
    map_release(&anchors->inner_slots);
    buffer_release(&anchors->kept);
    buffer_release(&anchors->untyped);
    buffer_release(&anchors->audit.digests);
    buffer_release(&anchors->audit.held);
}

#endif
