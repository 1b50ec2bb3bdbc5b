// How typed pointers see the untyped blocks, during one scan. There may be millions, so the views
// of blocks that lie together are found together.
#ifndef RESIL_STATE_VIEWS_H
#define RESIL_STATE_VIEWS_H

#include "state/types.h"

struct view {
    const struct type *type;
    size_t offset;   // the lowest that is pointed to
    bool is_unclear; // the pointers disagree, or one of them is void *
};

// Keeps the memory, for the next scan.
void views_forget(void);

// `block` is the start of one in the heap. Pointers to views go stale when one is added.
struct view *views_find(const void *block);
struct view *views_find_or_add(const void *block);

#endif
