// The way from a variable to a part of the state, as the source would write it. The caller frees
// each text.
#ifndef RESIL_VALUES_ACCESS_PATH_H
#define RESIL_VALUES_ACCESS_PATH_H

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
// The names of a path as the user has typed it, with a dot before each.
char *access_path_pattern(const char *path);
// Whether these are its last names. Its own must not be NULL.
bool access_path_ends_with(const struct access_path *access, const char *pattern);

#endif
