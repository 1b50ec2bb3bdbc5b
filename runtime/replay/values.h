// The values of an object, one member or element at a time, by their names in the source.
#ifndef RESIL_REPLAY_VALUES_H
#define RESIL_REPLAY_VALUES_H

#include "base/scalars.h"
#include "state/modules.h"
#include "state/types.h"

// A variable, a heap block or a part of one. If `is_array`, `type` is that of its elements.
struct object {
    struct range range;
    const struct type *type;
    bool is_array;
};

// Part of the names of all that belongs to a std::ofstream, its buffer included.
#define IN_OUTPUT_STREAM "(stream)"

struct value {
    const char *name;
    struct range range;
    enum form form;
    const struct type *type;
};

enum form values_form(const struct type *type);
// Of an array, a vector or a pointer. It may be null.
const struct type *values_element(const struct type *type);
// The same object, with `is_array` set if its type is an array.
struct object values_open(struct object object);

// Takes the next member of a struct. `rest` starts as null.
bool values_next_member(struct object record, const char **rest, struct reader *name,
                        struct object *member);

struct value_visitor {
    // Whether to look into that part at all.
    bool (*wants)(struct object part, void *argument);
    void (*visit)(struct value value, void *argument);
    void *argument;
};

// Visits the values that overlap `window`. Padding and locks are left out.
void values_each(struct object object, const char *name, struct range window,
                 const struct value_visitor *visitor);

// These take the bytes of the value from the caller, and never read its range.
bool value_is_same(struct value value, const char *left, const char *right);
// Whether two real numbers differ only as those of two compilers do.
bool value_is_close(struct value value, const char *left, const char *right);
void value_print(struct buffer *text, struct value value, const char *bytes);

// The relative difference that rounding explains, for reals of that size.
double values_tolerance(size_t size);
// Whether the bytes are printable up to their end or the first null.
bool values_are_text(const char *bytes, size_t size);

#endif
