// Arithmetic on sizes.
#ifndef RESIL_BASE_SIZES_H
#define RESIL_BASE_SIZES_H

#include <stddef.h>

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

#endif
