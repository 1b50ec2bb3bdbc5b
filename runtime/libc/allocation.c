#include "libc/allocation.h"

#include "libc/callers.h"
#include "state/foreign.h"
#include "state/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

// The C library's own entry points need no lookup, which would itself allocate.
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void *block) __asm__("__libc_free");

// Null where no one needs to know.
static const struct module *owner_of(const void *caller) {
    return context.runtime_depth || !job.has_units ? NULL : module_of(caller);
}

static bool is_adopted(const struct module *owner) {
    return owner && owner->class == MODULE_ADOPTED;
}

// Instrumented code calls resil_malloc, so a plain malloc in the program's own module comes from a
// prebuilt archive.
static bool is_audited(const struct module *owner) {
    return owner->class == MODULE_WATCHED || module_is_saved(owner);
}

static void *noted(void *block, size_t size, const struct module *owner) {
    if (block && owner)
        foreign_add((struct range){block, size}, owner, is_audited(owner), false);
    return block;
}

RESIL_EXPORT void *malloc(size_t size) {
    const struct module *owner = owner_of(CALLER);
    return is_adopted(owner) ? resil_malloc(size) : noted(libc_malloc(size), size, owner);
}

RESIL_EXPORT void *calloc(size_t count, size_t size) {
    const struct module *owner = owner_of(CALLER);
    return is_adopted(owner) ? resil_calloc(count, size)
                             : noted(libc_calloc(count, size), count * size, owner);
}

static void *allocate_aligned(size_t alignment, size_t size, const void *caller) {
    const struct module *owner = owner_of(caller);
    return is_adopted(owner) ? resil_aligned_alloc(alignment, size)
                             : noted(libc_memalign(alignment, size), size, owner);
}

RESIL_EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, CALLER);
}

RESIL_EXPORT void *memalign(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, CALLER);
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
    const struct module *owner = owner_of(CALLER);
    if (heap_contains(block) || (!block && is_adopted(owner)))
        return resil_realloc(block, size);
    if (block && job.has_units)
        foreign_remove(block);
    return noted(libc_realloc(block, size), size, owner);
}

RESIL_EXPORT void free(void *block) {
    if (heap_contains(block)) {
        heap_free(block);
    } else if (block) {
        if (job.has_units)
            foreign_remove(block);
        libc_free(block);
    }
}

RESIL_EXPORT size_t malloc_usable_size(void *start) {
    struct block block;
    return heap_find(start, &block) ? block.size : NEXT(malloc_usable_size)(start);
}

void *allocation_for_new(size_t size, size_t alignment, const void *caller) {
    const struct module *owner = owner_of(caller);
    if (owner && (module_is_saved(owner) || owner->class == MODULE_CXX))
        return heap_allocate(size, alignment);
    return noted(libc_memalign(alignment, size), size, owner);
}

static void *map_memory(void *start, size_t size, int protection, int flags, int fd, off_t offset,
                        const void *caller) {
    void *mapped = NEXT(mmap)(start, size, protection, flags, fd, offset);
    const struct module *owner = owner_of(caller);
    // Reading past the end of a mapped file is a fault.
    struct stat file;
    if (!(flags & MAP_ANONYMOUS) && fstat(fd, &file) == 0 && file.st_size - offset < (off_t)size)
        size = file.st_size > offset ? (size_t)(file.st_size - offset) : 0;
    bool may_change = (protection & PROT_READ) && (protection & PROT_WRITE);
    if (mapped != MAP_FAILED && owner && is_audited(owner))
        foreign_add((struct range){mapped, size}, owner, may_change, true);
    return mapped;
}

RESIL_EXPORT void *mmap(void *start, size_t size, int protection, int flags, int fd, off_t offset) {
    return map_memory(start, size, protection, flags, fd, offset, CALLER);
}

RESIL_EXPORT void *mmap64(void *start, size_t size, int protection, int flags, int fd,
                          off64_t offset) {
    return map_memory(start, size, protection, flags, fd, offset, CALLER);
}

RESIL_EXPORT int munmap(void *start, size_t size) {
    if (!context.runtime_depth && job.has_units) {
        foreign_protect((struct range){start, size});
        foreign_remove(start);
    }
    return NEXT(munmap)(start, size);
}

RESIL_EXPORT int mprotect(void *start, size_t size, int protection) {
    if (!context.runtime_depth && job.has_units && !(protection & PROT_READ))
        foreign_protect((struct range){start, size});
    return NEXT(mprotect)(start, size, protection);
}

RESIL_EXPORT void *mremap(void *start, size_t old_size, size_t size, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    void *mapped = NEXT(mremap)(start, old_size, size, flags, wanted);
    const struct module *owner = owner_of(CALLER);
    if (mapped != MAP_FAILED && owner && is_audited(owner)) {
        foreign_remove(start);
        foreign_add((struct range){mapped, size}, owner, true, true);
    }
    return mapped;
}
