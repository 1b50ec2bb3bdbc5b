// The way from a variable to a part of the state, as the source would write it. The caller frees
// each text.
#ifndef RESIL_VALUES_ACCESS_PATH_H
#define RESIL_VALUES_ACCESS_PATH_H

#include "common/words.h"
#include "values/bounds.h"

#include <stdbool.h>
#include <stdint.h>

struct access_path {
    const struct access_path *before; // NULL at the start
    const char *name;                 // NULL for an element; empty for a step that is not written
    int64_t index;
    const struct bounds *bounds; // of the Fortran array that the element is of; or NULL
    bool is_component;           // of a derived type
};

// A long one is cut short.
char *access_path_write(const struct access_path *access);
// Its first few names, without the indices.
char *access_path_owner(const char *path);
// Whether it leads through one of the paths, whatever the indices.
bool access_path_is_among(const char *path, const struct words *paths);

#endif
