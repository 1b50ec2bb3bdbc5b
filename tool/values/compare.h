// Walks two states side by side, by their types. Pointers are followed and not compared, so it does
// not matter where things lie.
#ifndef RESIL_VALUES_COMPARE_H
#define RESIL_VALUES_COMPARE_H

#include "values/view.h"

// All that lies under this name may differ.
struct ignored {
    const char *name; // as it was typed
    char *pattern;    // for access_path_ends_with
    bool has_matched;
};

struct comparison {
    const struct view *views[2]; // the second may be NULL
    // For two runs, each one's state at its first head; else NULL. A value that has not changed
    // since in either, or that looks like an address in both, is taken for one that was never set.
    const struct view *starts[2];
    double tolerance;             // for real numbers, relative to the largest in their array
    const struct buffer *ignored; // struct ignored; or NULL
};

// A variable, or the blocks that one pointer or container leads to.
struct holding {
    char *name;
    uint64_t bytes, changed_bytes; // of the first state
    uint64_t differences;
    char *example; // the first difference, such as "`u[3]` is 1, not 2"
};

// Returns struct holding, those of the innermost function first.
struct buffer compare_states(const struct comparison *comparison);
void holdings_release(struct buffer *holdings);

#endif
