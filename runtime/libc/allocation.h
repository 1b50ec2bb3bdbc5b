// The process's allocation functions. The program's blocks come from its own heap; all others come
// from the C library, and are noted so that they can be audited.
#ifndef RESIL_LIBC_ALLOCATION_H
#define RESIL_LIBC_ALLOCATION_H

#include <stdbool.h>
#include <stddef.h>

struct module;

// The module that allocates at `caller`; null where no one needs to know.
const struct module *allocation_owner(const void *caller);

bool allocation_is_audited(const struct module *owner);

// Returns null when memory runs out.
void *allocation_for_new(size_t size, size_t alignment, const void *caller);

#endif
