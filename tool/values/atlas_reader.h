// Reads the text that runtime/state/atlas.h writes.
#ifndef RESIL_VALUES_ATLAS_READER_H
#define RESIL_VALUES_ATLAS_READER_H

#include "state/location.h"
#include "values/view.h"

// The addresses from which an image's locations count.
struct bases {
    struct map modules;
    struct buffer roots, kept;
};

// Fills the view's shapes, tags and variables, which point into its atlas.
struct bases atlas_read(struct view *view);
// 0 for a location that has none.
uint64_t bases_find(const struct bases *bases, struct location location);
void bases_release(struct bases *bases);

#endif
