// Variables with static storage. A C++ function static registers only when control first passes it,
// so an image names the ones it holds, and a restore makes this process's set equal to that.
#ifndef RESIL_STATE_GLOBALS_H
#define RESIL_STATE_GLOBALS_H

#include "base/buffer.h"
#include "state/modules.h"
#include "state/types.h"

struct global {
    const char *name;
    struct range range;
    const struct type *type;
};

// A second entry for the same address is dropped.
void globals_add(struct global global);
// Saves a variable of the runtime's own. It may point into the program's heap, but nowhere else.
// Checkpoints in files know it by `name`, which must therefore never change.
#define GLOBALS_ADD_OWN(name, variable)                                                            \
    globals_add((struct global){name, {(char *)&(variable), sizeof(variable)}, type_bytes})

// Safe in any thread. A guarded static is paired with the guard that was released last.
void globals_add_static(struct global global, bool guarded);
void globals_guard_released(void *guard);

void globals_each(void (*visit)(const struct global *global, void *argument), void *argument);

void globals_save_statics(struct buffer *image);
// Call it before the saved bytes are copied back.
void globals_restore_statics(struct reader saved);

#endif
