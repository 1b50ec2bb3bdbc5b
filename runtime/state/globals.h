// Variables with static storage. A C++ function static registers only when control first passes it,
// so an image names the ones it holds, and a restore makes this process's set equal to that.
#ifndef RESIL_STATE_GLOBALS_H
#define RESIL_STATE_GLOBALS_H

#include "base/buffer.h"
#include "state/location.h"

struct global {
    const char *name;
    struct range range;
    const struct type *type;
};

// What a later build knows a variable by.
struct declaration {
    struct global global;
    const char *scope; // null outside functions
    const char *unit;  // null for the runtime's own
};

// A second entry for the same address is dropped.
void globals_declare(struct declaration declaration);
static inline void globals_add(struct global global) {
    globals_declare((struct declaration){.global = global});
}

// All of them, also the constants that the compiler has put in read-only memory.
const struct buffer *globals_declarations(void);
// Whether a pointer with that code may belong to an array that ends at it, or starts just after.
bool globals_lie_beside(const char *address, uint32_t pointee_code);
// Appends "the variable `x` of a.c" or the like.
void globals_print_label(struct buffer *text, const struct declaration *declaration);

// Saves a variable of the runtime's own. It may point into the program's heap, but nowhere else.
// Checkpoints in files know it by `name`, which must therefore never change.
#define GLOBALS_ADD_OWN(name, variable)                                                            \
    globals_add((struct global){name, {(char *)&(variable), sizeof(variable)}, type_bytes})

// Safe in any thread. A guarded static is paired with the guard that was released last.
void globals_add_static(struct global global, bool guarded);
void globals_guard_released(void *guard);

void globals_each(void (*visit)(const struct global *global, void *argument), void *argument);

// Appends the ranges of them all and of their guards. The version changes with them.
void globals_list(struct buffer *ranges);
uint64_t globals_version(void);

void globals_save_statics(struct buffer *image);
void globals_each_location(struct reader saved, const struct location_visitor *visitor);
// Call it before the saved bytes are copied back.
void globals_restore_statics(struct reader saved);

#endif
