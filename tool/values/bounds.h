// The bounds of a Fortran array, whose first subscript runs fastest.
#ifndef RESIL_VALUES_BOUNDS_H
#define RESIL_VALUES_BOUNDS_H

#include "values/view.h"

enum { LARGEST_RANK = 15 };

struct bounds {
    int rank; // 0 for what is no such array
    uint64_t start;
    struct dimension {
        int64_t lower, extent, stride; // the stride is in bytes
    } dimensions[LARGEST_RANK];
};

// Of the array or the descriptor that has `size` bytes at `address`. The start of an array that is
// not allocated is 0.
struct bounds bounds_read(const struct view *view, const struct shape *shape, uint64_t address,
                          uint64_t size);

uint64_t bounds_count(const struct bounds *bounds);
uint64_t bounds_address(const struct bounds *bounds, uint64_t element);

// Each appends text, such as "(0:9,1:4)" and "(3,1)".
void bounds_print(const struct bounds *bounds, struct buffer *text);
void bounds_print_subscripts(const struct bounds *bounds, uint64_t element, struct buffer *text);

#endif
