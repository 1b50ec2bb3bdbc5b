// The program's types, linked across units. A type's number comes from its layout, so it is the
// same in every process, and in a later build.
#ifndef RESIL_STATE_TYPES_H
#define RESIL_STATE_TYPES_H

#include "base/buffer.h"
#include "base/map.h"
#include "resil_abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct serializer {
    unsigned long (*save)(const void *object, void *bytes, unsigned long capacity);
    void (*load)(void *object, const void *bytes, unsigned long size);
};

struct field {
    const char *name;
    size_t offset;
    const struct type *type;
};

// Wherever a type is expected, null stands for untyped memory.
struct type {
    const char *name;
    const char *unit; // null if all units share it
    uint64_t identity;
    uint64_t layout;
    size_t size;
    size_t alignment;
    enum resil_kind kind;
    unsigned number; // 0 if there are too many types to tag a block with this one
    const struct type *target;
    struct field *fields;
    size_t field_count;
    struct serializer serializer;
    const char *shape; // may be null; it names other types by their indices in `origin`
    const struct resil_unit *origin;
};

// What a unit's `runtime` points to.
struct unit_types {
    struct buffer name;
    struct map by_identity; // to an index
    struct type *types[];
};

// For the runtime's own state.
extern const struct type *const type_bytes;
extern const struct type *const type_pointer;

void types_add_unit(struct resil_unit *unit);
// Applies to every type with this one's name, in earlier and later units.
void types_add_serializer(const struct type *type, struct serializer serializer);

// Its file's name, with a prime for each earlier unit of that name.
const char *types_unit_name(const struct resil_unit *unit);
// In the order in which they were added, as pointers.
const struct buffer *types_all(void);

static inline const struct type *type_of_unit(const struct resil_unit *unit, int index) {
    const struct unit_types *own = (const struct unit_types *)unit->runtime;
    return own && index >= 0 && index < unit->type_count ? own->types[index] : NULL;
}

const struct type *type_by_number(unsigned number);
// Finds T from typeid(T *).name(). Returns its index in the unit, or -1.
int type_index_by_typeid(const struct resil_unit *unit, const char *pointer_typeid);
const struct type *type_of_variable(const struct resil_unit *unit,
                                    const struct resil_variable *variable,
                                    const struct resil_place *place);

// A pointer may lie just outside its array: one past the end, or before the start of a one-based
// one. These tell which objects it could belong to. The code stands for what it points to, which
// may be null, and is never 0.
uint32_t type_pointee_code(const struct type *target);
bool type_may_hold_pointees(const struct type *type, size_t size, uint32_t code);
bool type_code_is_of_scalars(uint32_t code);
// Whether it is declared as an array of just what the code stands for.
bool type_is_array_of_pointees(const struct type *type, uint32_t code);

// Whether its bytes can be copied with no further look.
static inline bool type_is_plain(const struct type *type) {
    return type && type->kind == RESIL_NUMBER && !type->serializer.save;
}

#endif
