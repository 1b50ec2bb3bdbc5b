// The way from a variable to a part of the state, as the source would write it. The caller frees
// each text.
#ifndef RESIL_VALUES_TRAIL_H
#define RESIL_VALUES_TRAIL_H

#include "common/words.h"

#include <stdbool.h>
#include <stdint.h>

struct trail {
    const struct trail *before; // NULL at the start
    const char *name;           // NULL for an element; empty for a step that is not written
    int64_t index;
};

// A long one is cut short.
char *trail_write(const struct trail *trail);
// Its first few names, without the indices.
char *trail_owner(const char *path);
// Whether it leads through one of the paths, whatever the indices.
bool trail_is_among(const char *path, const struct words *paths);

#endif
