// Reads the text that runtime/state/type_map.h writes.
#ifndef RESIL_VALUES_TYPE_MAP_READER_H
#define RESIL_VALUES_TYPE_MAP_READER_H

#include "state/location.h"
#include "values/view.h"

// The addresses from which an image's locations count.
struct bases {
    struct map modules, on_devices;
    struct buffer roots, kept;
};

// Fills the view's shapes, tags and variables, which point into its type map.
struct bases type_map_read(struct view *view);
// 0 for a location that has none.
uint64_t bases_find(const struct bases *bases, struct location location);
void bases_release(struct bases *bases);

#endif
