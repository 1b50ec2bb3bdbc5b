// One rank's state at one head, by the addresses that it had in its process. Anything in it may be
// wrong, so each access says how much is there.
#ifndef RESIL_VALUES_VIEW_H
#define RESIL_VALUES_VIEW_H

#include "base/buffer.h"
#include "base/map.h"
#include "base/scalars.h"
#include "state/heap.h"

#include <string.h>

struct member {
    const char *name;
    uint64_t offset; // in bits, for a bit-field
    int bits;        // 0 for any other
    const struct shape *shape;
};

// Wherever a shape is expected, NULL stands for untyped memory.
struct shape {
    const char *name;
    uint64_t size; // 0 for an array that runs to the end of its place
    enum form form;
    const struct shape *element; // also what a pointer points to
    struct buffer members;
    const char *bounds; // of a Fortran array, as the type map has them; else NULL
};

struct variable {
    const char *name, *scope;
    uint64_t address, size;
    const struct shape *shape;
    bool is_skipped;
    uint64_t hash; // of what is skipped, in a snapshot
};

// A block of the heap, or a variable, as an array.
struct extent {
    uint64_t start, size;
    const struct shape *element;
};

struct view {
    uint64_t iteration;
    struct buffer variables; // the innermost last
    struct buffer type_map, image, shapes, pieces, blocks;
    struct map tags;
};

// Takes over both buffers. The image begins `lead` bytes in. Returns false if there is no type map.
bool view_open(struct view *view, struct buffer *type_map, struct buffer *image, size_t lead);
// Returns false if the file is not there.
bool view_open_snapshot(struct view *view, const char *path);
void view_close(struct view *view);

// The bytes at `address`, or NULL if they were not saved. `room` gets how far either holds.
const char *view_at(const struct view *view, uint64_t address, uint64_t *room);
// Returns false unless all of them were saved.
bool view_read(const struct view *view, uint64_t address, void *bytes, size_t size);
// The program's own blocks only. NULL if there is none.
const struct extent *view_block_at(const struct view *view, uint64_t address);
// The one that stands for `variable` of `other`, or NULL.
const struct variable *view_counterpart(const struct view *view, const struct view *other,
                                        const struct variable *variable);

// The contents of a vector or a string. Returns false if they cannot be read.
bool view_contents(const struct view *view, const struct shape *shape, uint64_t address,
                   struct extent *contents);

static inline bool shape_is_scalar(const struct shape *shape) {
    return shape && shape->form >= 'a' && shape->form != FORM_VECTOR &&
           shape->form != FORM_STRING && shape->form <= 'z';
}

static inline bool shape_is_derived_type(const struct shape *shape) {
    return strncmp(shape->name, "type(", strlen("type(")) == 0;
}

// A member of the C++ library, which the program's source never names.
bool member_is_hidden(const struct member *member);
bool member_read_bits(const struct view *view, const struct member *member, uint64_t record,
                      uint64_t *value);

#endif
