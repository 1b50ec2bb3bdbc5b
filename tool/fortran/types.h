// Turns the types in gfortran's debug information into rows of Resil's table.
#ifndef RESIL_FORTRAN_TYPES_H
#define RESIL_FORTRAN_TYPES_H

#include "base/buffer.h"
#include "base/map.h"
#include "resil_abi.h"

#include <elfutils/libdw.h>

// Start it as TYPES_EMPTY. A row's `first_field` counts in `fields`.
struct types {
    struct buffer rows, fields; // struct resil_type and struct resil_field
    struct map by_entry, by_identity;
};

#define TYPES_EMPTY {.by_entry = MAP_OF(int), .by_identity = MAP_OF(int)}

static inline const struct resil_type *types_row(const struct types *types, int index) {
    return BUFFER_AT(&types->rows, const struct resil_type, index);
}

// Each of these returns the index of a row.

// Of the variable's own bytes, which for an allocatable or a pointer are its descriptor.
int types_of_variable(struct types *types, Dwarf_Die *variable);
// Of the elements that a descriptor leads to, or else the same.
int types_of_data(struct types *types, Dwarf_Die *variable);

int types_bytes(struct types *types);
int types_integer(struct types *types);
// Three integers: the value of a loop's variable, its step, and the iterations that are left.
int types_count(struct types *types);
// Memory in which pointers are guessed.
int types_opaque(struct types *types);

#endif
