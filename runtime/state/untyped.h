// The variables that no table describes: all of a prebuilt library's, and in the program those of
// objects built without the wrapper, with its copies of libraries' variables. They are what is left
// of a module's writable segments, less the typed variables and what is the loader's or the
// system's.
#ifndef RESIL_STATE_UNTYPED_H
#define RESIL_STATE_UNTYPED_H

#include "base/buffer.h"
#include "state/modules.h"

// For the modules whose constructors are about to run. Where this is missed, they count as zeros.
void untyped_note_initial_values(void);
// Gives a module its initial values, and returns false if they are not known.
bool untyped_reset(const struct module *module);
// For the variables of generated code. Safe in any thread.
void untyped_exclude(struct range range);
// Whether the executable has its copy of a system library's variable there, such as of `stdout`.
bool untyped_is_system_copy(const void *address);

// These set a buffer of ranges: to all such variables, and to those that differ from the start.
void untyped_list(const struct module *module, struct buffer *ranges);
void untyped_list_changed(const struct module *module, struct buffer *ranges);

uint64_t untyped_digest(const struct module *module);
// Of the pointers into the heap, wherever in the module they lie.
uint64_t untyped_digest_heap_pointers(const struct module *module);

// Appends the changed ranges, each as an offset and a string.
void untyped_save(struct buffer *image, const struct module *module);
void untyped_restore(struct reader saved, const struct module *module);

#endif
