#include "libc/library_allocators.h"

#include "base/context.h"
#include "resil_abi.h"
#include "state/heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

enum { USUAL_ALIGNMENT = 64, PAGE_ALIGNMENT = 4096 };

// OpenMP's predefined allocators are small numbers. Those of LLVM and gcc for devices and pinned
// memory follow, and the program's own are addresses.
enum { LAST_OF_HOST = 8, LAST_PREDEFINED = 1024 };

// For a device's memory, and for a block that the library itself has given.
#define ORIGINAL(name, type) ((type)dlsym(RTLD_DEFAULT, name))

static void *allocate(size_t alignment, size_t count, size_t size, bool clears) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return NULL;
    void *block =
        resil_aligned_alloc(alignment > USUAL_ALIGNMENT ? alignment : USUAL_ALIGNMENT, total);
    return block && clears ? memset(block, 0, total) : block;
}

// The new block is aligned as well as the old one was.
static void *move(void *old, size_t size) {
    size_t alignment = (uintptr_t)old & -(uintptr_t)old, old_size = malloc_usable_size(old);
    void *block =
        size ? allocate(alignment < PAGE_ALIGNMENT ? alignment : PAGE_ALIGNMENT, 1, size, false)
             : NULL;
    if (block && old)
        memcpy(block, old, old_size < size ? old_size : size);
    if (block || !size)
        resil_free(old);
    return block;
}

static bool is_of_device(uintptr_t allocator) {
    return allocator > LAST_OF_HOST && allocator <= LAST_PREDEFINED;
}

// Nothing tells which alignment the program has given to an allocator of its own.
static void *openmp_allocate(size_t alignment, size_t count, size_t size, uintptr_t allocator,
                             bool clears) {
    if (is_of_device(allocator))
        return ORIGINAL("omp_aligned_calloc", void *(*)(size_t, size_t, size_t, uintptr_t))(
            alignment, count, size, allocator);
    if (allocator > LAST_PREDEFINED && alignment < PAGE_ALIGNMENT)
        alignment = PAGE_ALIGNMENT;
    return count && size ? allocate(alignment, count, size, clears) : NULL;
}

static void *openmp_alloc(size_t size, uintptr_t allocator) {
    return openmp_allocate(1, 1, size, allocator, false);
}

static void *openmp_aligned_alloc(size_t alignment, size_t size, uintptr_t allocator) {
    return openmp_allocate(alignment, 1, size, allocator, false);
}

static void *openmp_calloc(size_t count, size_t size, uintptr_t allocator) {
    return openmp_allocate(1, count, size, allocator, true);
}

static void *openmp_aligned_calloc(size_t alignment, size_t count, size_t size,
                                   uintptr_t allocator) {
    return openmp_allocate(alignment, count, size, allocator, true);
}

static void *openmp_realloc(void *block, size_t size, uintptr_t allocator, uintptr_t freeing) {
    return !block                 ? openmp_alloc(size, allocator)
           : heap_contains(block) ? move(block, size)
                                  : ORIGINAL("omp_realloc", __typeof__(&openmp_realloc))(
                                        block, size, allocator, freeing);
}

static void openmp_free(void *block, uintptr_t allocator) {
    if (!block || heap_contains(block))
        resil_free(block);
    else
        ORIGINAL("omp_free", __typeof__(&openmp_free))(block, allocator);
}

// MKL takes its default in place of an alignment that is no power of two.
static size_t mkl_alignment(int alignment) {
    return alignment > 0 && !(alignment & (alignment - 1)) ? (size_t)alignment : 1;
}

static void *mkl_malloc(size_t size, int alignment) {
    return allocate(mkl_alignment(alignment), 1, size, false);
}

static void *mkl_calloc(size_t count, size_t size, int alignment) {
    return allocate(mkl_alignment(alignment), count, size, true);
}

static void *mkl_realloc(void *block, size_t size) {
    return !block || heap_contains(block)
               ? move(block, size)
               : ORIGINAL("MKL_realloc", __typeof__(&mkl_realloc))(block, size);
}

static void mkl_free(void *block) {
    if (!block || heap_contains(block))
        resil_free(block);
    else
        ORIGINAL("MKL_free", __typeof__(&mkl_free))(block);
}

const void *library_allocator_for(const char *function) {
    static const struct {
        const char *name;
        const void *stand_in;
    } rows[] = {{"omp_alloc", openmp_alloc},     {"omp_aligned_alloc", openmp_aligned_alloc},
                {"omp_calloc", openmp_calloc},   {"omp_aligned_calloc", openmp_aligned_calloc},
                {"omp_realloc", openmp_realloc}, {"omp_free", openmp_free},
                {"MKL_malloc", mkl_malloc},      {"MKL_calloc", mkl_calloc},
                {"MKL_realloc", mkl_realloc},    {"MKL_free", mkl_free}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strcmp(function, rows[i].name) == 0)
            return rows[i].stand_in;
    return NULL;
}
