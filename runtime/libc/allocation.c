#include "libc/allocation.h"

#include "base/sizes.h"
#include "job/callers.h"
#include "state/foreign.h"
#include "state/newest.h"
#include "state/slots.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The C library's own entry points need no lookup, which would itself allocate.
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void *block) __asm__("__libc_free");

FAST_THREAD_LOCAL const void *allocation_client;

const struct module *allocation_owner(const void *caller) {
    if (context.runtime_depth)
        return NULL;
    const struct module *owner =
        executable.has_units ? module_of(allocation_client ? allocation_client : caller) : NULL;
    return owner && owner->is_shared_with_mpi && !context_is_programs_thread() ? NULL : owner;
}

// Whether the block goes into the program's heap.
static bool is_for_heap(const struct module *owner) {
    return allocation_client || modules_save_all ? module_is_saved(owner)
                                                 : owner && owner->class == MODULE_ADOPTED;
}

static void *of_library(void *start, const struct module *owner) {
    if (!start || !modules_save_all || (allocation_client && owner->class == MODULE_PROGRAM))
        return start;
    if (!owner->has_allocated)
        module_at(module_index(owner))->has_allocated = true;
    if (!owner->is_relocatable && !newest_set_type(start, BLOCK_UNTYPED, BLOCK_OF_LIBRARY))
        heap_set_type(&(struct block){.start = start}, BLOCK_UNTYPED, BLOCK_OF_LIBRARY);
    return start;
}

// Instrumented code calls resil_malloc, so a plain malloc in the program's own module comes from a
// prebuilt archive.
bool allocation_is_audited(const struct module *owner) {
    return owner->class == MODULE_WATCHED || module_is_saved(owner);
}

static void *noted(void *block, size_t size, const struct module *owner) {
    if (block && owner)
        foreign_add((struct range){block, size}, owner, allocation_is_audited(owner), false);
    return block;
}

void *allocation_hand_over(void *block, size_t size, const void *caller) {
    if (heap_contains(block))
        return block;
    const struct module *owner = allocation_owner(caller);
    if (!module_is_saved(owner)) {
        size_t room = malloc_usable_size(block);
        return noted(block, size < room ? size : room, owner);
    }
    void *own = resil_realloc(block, size);
    if (!own)
        free(block);
    return own;
}

RESIL_EXPORT void *malloc(size_t size) {
    void *placed = slots_request.kind == SLOT_OF_STREAM ? slots_take(size) : NULL;
    if (placed)
        return placed;
    const struct module *owner = allocation_owner(CALLER);
    return is_for_heap(owner) ? of_library(resil_malloc(size), owner)
                              : noted(libc_malloc(size), size, owner);
}

RESIL_EXPORT void *calloc(size_t count, size_t size) {
    void *placed = slots_request.kind == SLOT_OF_HANDLE ? slots_take(count * size) : NULL;
    if (placed)
        return placed;
    const struct module *owner = allocation_owner(CALLER);
    return is_for_heap(owner) ? of_library(resil_calloc(count, size), owner)
                              : noted(libc_calloc(count, size), count * size, owner);
}

static void *allocate_aligned(size_t alignment, size_t size, const void *caller) {
    const struct module *owner = allocation_owner(caller);
    return is_for_heap(owner) ? of_library(resil_aligned_alloc(alignment, size), owner)
                              : noted(libc_memalign(alignment, size), size, owner);
}

RESIL_EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, CALLER);
}

RESIL_EXPORT void *memalign(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, CALLER);
}

RESIL_EXPORT void *valloc(size_t size) {
    return allocate_aligned((size_t)getpagesize(), size, CALLER);
}

RESIL_EXPORT void *pvalloc(size_t size) {
    size_t page = (size_t)getpagesize(), rounded = round_up(size, page);
    ALLOCATING_FOR(CALLER); // the instrumenter does not redirect it
    return allocate_aligned(page, rounded < size ? SIZE_MAX : rounded, CALLER);
}

RESIL_EXPORT int posix_memalign(void **block, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *allocated = allocate_aligned(alignment, size, CALLER);
    if (allocated)
        *block = allocated;
    return allocated ? 0 : ENOMEM;
}

RESIL_EXPORT void *realloc(void *block, size_t size) {
    const struct module *owner = allocation_owner(CALLER);
    if (heap_contains(block))
        return resil_realloc(block, size);
    if (!block && is_for_heap(owner))
        return of_library(resil_malloc(size), owner);
    if (block && executable.has_units)
        foreign_remove(block);
    return noted(libc_realloc(block, size), size, owner);
}

// What the C library allocates for an adopted library must be saved too.
#define DUPLICATE(name, parameters, ...)                                                           \
    RESIL_EXPORT char *name parameters {                                                           \
        return is_for_heap(allocation_owner(CALLER)) ? resil_strndup(__VA_ARGS__)                  \
                                                     : copy_text(CALLER, __VA_ARGS__);             \
    }

static char *copy_text(const void *caller, const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    char *copy = noted(libc_calloc(1, length + 1), length + 1, allocation_owner(caller));
    return copy ? memcpy(copy, text, length) : NULL;
}

DUPLICATE(strdup, (const char *text), text, SIZE_MAX)
DUPLICATE(__strdup, (const char *text), text, SIZE_MAX)
DUPLICATE(strndup, (const char *text, size_t limit), text, limit)
DUPLICATE(__strndup, (const char *text, size_t limit), text, limit)

RESIL_EXPORT void free(void *block) {
    if (heap_contains(block)) {
        heap_free(block);
    } else if (slots_contain(block)) {
        slots_free(block);
    } else if (block) {
        if (executable.has_units)
            foreign_remove(block);
        libc_free(block);
    }
}

RESIL_EXPORT size_t malloc_usable_size(void *start) {
    struct block block;
    return heap_find(start, &block) ? block.size : NEXT(malloc_usable_size)(start);
}

void *allocation_for_new(size_t size, size_t alignment, const void *caller) {
    const struct module *owner = allocation_owner(caller);
    if (owner && owner->class == MODULE_ADOPTED)
        return of_library(heap_allocate(size, alignment), owner);
    if (owner && (module_is_saved(owner) || owner->class == MODULE_CXX))
        return heap_allocate(size, alignment);
    return noted(libc_memalign(alignment, size), size, owner);
}
