// Finds what an expression such as `grid.u[0:10]` names in a state.
#ifndef RESIL_VALUES_SELECT_H
#define RESIL_VALUES_SELECT_H

#include "values/bounds.h"

struct selection {
    const struct shape *shape; // of each element, if it is several
    uint64_t address;
    uint64_t size; // of each
    bool is_several, is_slice;
    uint64_t count, stride;
    const struct member *bit_field; // of the record at `address`; or NULL
    struct bounds bounds;           // if the several are a Fortran array or a section of one
};

static inline uint64_t selection_address(const struct selection *several, uint64_t element) {
    return several->bounds.rank ? several->address - several->bounds.start +
                                      bounds_address(&several->bounds, element)
                                : several->address + (element * several->stride);
}

// Ends the program, with the cause, if it names nothing.
struct selection select_value(const struct view *view, const char *expression);
// Turns an array, a container or a pointer into its elements. Returns false if it is none of those.
bool select_elements(const struct view *view, struct selection *selection);

#endif
