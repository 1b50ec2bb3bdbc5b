// Walks two states side by side, by their types. Pointers are followed and not compared, so it does
// not matter where things lie.
#ifndef RESIL_VALUES_COMPARE_H
#define RESIL_VALUES_COMPARE_H

#include "common/words.h"
#include "values/view.h"

struct comparison {
    const struct view *views[2]; // the second may be NULL
    // For two runs, each one's state at its first head; else NULL. A value that has not changed
    // since in either, or that looks like an address in both, is taken for one that was never set.
    const struct view *starts[2];
    double tolerance; // for real numbers, relative to the largest in their array
    struct words ignored;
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
