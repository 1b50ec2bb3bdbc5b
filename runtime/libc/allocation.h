// The process's allocation functions. The program's blocks come from its own heap; all others come
// from the C library, and are noted so that they can be audited.
#ifndef RESIL_LIBC_ALLOCATION_H
#define RESIL_LIBC_ALLOCATION_H

#include "base/context.h"

#include <stdbool.h>
#include <stddef.h>

struct module;

// The module that allocates at `caller`; null where no one needs to know.
const struct module *allocation_owner(const void *caller);

bool allocation_is_audited(const struct module *owner);

// Code for which the C library is allocating in this thread, or null.
extern FAST_THREAD_LOCAL const void *allocation_client;

static inline const void *allocation_set_client(const void *client) {
    const void *outer = allocation_client;
    allocation_client = client;
    return outer;
}

static inline void allocation_restore_client(const void *const *outer) {
    allocation_client = *outer;
}

// In the rest of the block, what the C library allocates belongs to the code at `client`.
#define ALLOCATING_FOR(client)                                                                     \
    const void *const outer_client __attribute__((cleanup(allocation_restore_client), unused)) =   \
        allocation_set_client(client)

// Makes a block of the C library's belong to the code at `caller`, and returns where it is now.
// If memory runs out, it frees the block and returns null.
void *allocation_hand_over(void *block, size_t size, const void *caller);

// Returns null when memory runs out.
void *allocation_for_new(size_t size, size_t alignment, const void *caller);

#endif
