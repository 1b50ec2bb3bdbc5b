// The functions and the objects of a module, by the symbol tables of its file.
#ifndef RESIL_STATE_SYMBOLS_H
#define RESIL_STATE_SYMBOLS_H

#include "base/buffer.h"
#include "state/modules.h"

struct symbol {
    struct range range;
    const char *name;
    size_t name_length; // without a version, or a number that the compiler has added
    const char *file;   // of a local symbol; else empty
    bool is_function;
};

// By rising address. Empty if the file has changed since it was loaded.
const struct buffer *symbols_of(const struct module *module);

// Of the names and places of its thread-local variables; 0 if the file shows none.
uint64_t symbols_digest_thread_locals(const struct module *module);

// Null unless exactly one fits. `file` may be null for any.
const struct symbol *symbols_find(const struct module *module, struct reader name,
                                  const char *file);

// The module's nth stretch of memory that is never written; empty past the last.
struct range symbols_constant_memory(const struct module *module, int nth);

#endif
