// What instrumented code calls in place of malloc and its kin.
#include "resil_abi.h"
#include "state/heap.h"
#include "state/newest.h"
#include "state/types.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *no_memory(void) {
    errno = ENOMEM;
    return NULL;
}

void *resil_malloc(unsigned long size) {
    return heap_allocate(size, HEAP_ALIGNMENT);
}

void *resil_calloc(unsigned long count, unsigned long size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? no_memory() : heap_allocate_zeroed(total);
}

// A block from the C library, as getcwd returns, becomes the program's.
static void *take_over(void *block, size_t size) {
    void *own = resil_malloc(size);
    if (own) {
        size_t old_size = malloc_usable_size(block);
        memcpy(own, block, old_size < size ? old_size : size);
        free(block);
    }
    return own;
}

void *resil_realloc(void *block, unsigned long size) {
    if (!block)
        return resil_malloc(size);
    if (!size) {
        free(block);
        return NULL;
    }
    return heap_contains(block) ? heap_resize(block, size) : take_over(block, size);
}

void *resil_reallocarray(void *block, unsigned long count, unsigned long size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? no_memory() : resil_realloc(block, total);
}

void *resil_aligned_alloc(unsigned long alignment, unsigned long size) {
    size_t power = HEAP_ALIGNMENT;
    while (power && power < alignment)
        power *= 2;
    return power ? heap_allocate(size, power) : no_memory();
}

void *resil_valloc(unsigned long size) {
    return resil_aligned_alloc((size_t)sysconf(_SC_PAGESIZE), size);
}

int resil_posix_memalign(void **block, unsigned long alignment, unsigned long size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *allocated = resil_aligned_alloc(alignment, size);
    if (allocated)
        *block = allocated;
    return allocated ? 0 : ENOMEM;
}

void resil_free(void *block) {
    if (heap_contains(block))
        heap_free(block);
    else
        free(block);
}

unsigned long resil_malloc_usable_size(void *block) {
    return malloc_usable_size(block);
}

char *resil_strndup(const char *text, unsigned long limit) {
    size_t length = strnlen(text, limit);
    char *copy = resil_malloc(length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

char *resil_strdup(const char *text) {
    return resil_strndup(text, SIZE_MAX);
}

long resil_getdelim(char **line, unsigned long *capacity, int delimiter, void *stream) {
    enum { FIRST_CAPACITY = 120 };
    // The C library grows the buffer with realloc, which keeps it in the program's heap.
    if (!*line || !*capacity) {
        *line = resil_malloc(FIRST_CAPACITY);
        *capacity = *line ? FIRST_CAPACITY : 0;
    }
    return getdelim(line, capacity, delimiter, stream);
}

long resil_getline(char **line, unsigned long *capacity, void *stream) {
    return resil_getdelim(line, capacity, '\n', stream);
}

int resil_vasprintf(char **text, const char *format, va_list arguments) {
    int length = vasprintf(text, format, arguments);
    if (length < 0)
        return length;
    *text = take_over(*text, (size_t)length + 1);
    return *text ? length : -1;
}

int resil_asprintf(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = resil_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

static enum block_shape shape_from_start(enum resil_shape shape) {
    return shape == RESIL_HEADER ? BLOCK_HEADER : BLOCK_ELEMENTS;
}

// Out of line, so that the newest block costs no stack frame.
__attribute__((noinline)) static void
find_and_set_type(const volatile void *address, const struct type *type, enum resil_shape shape) {
    struct block block;
    if (!heap_find(address, &block) || block.shape == BLOCK_POOL)
        return;
    size_t lead = (size_t)((const volatile char *)address - block.start);
    size_t count_bytes = type->alignment > sizeof(size_t) ? type->alignment : sizeof(size_t);
    enum block_shape wanted = shape_from_start(shape);
    if (lead)
        wanted = shape == RESIL_NEW_ARRAY && lead == count_bytes ? BLOCK_NEW_ARRAY : BLOCK_POOL;
    heap_set_type(&block, wanted, type->number);
}

void resil_set_type(const volatile void *address, struct resil_unit *unit, int index,
                    enum resil_shape shape) {
    const struct type *type = type_of_unit(unit, index);
    // Bytes are often cut up into other things, so the pointers that reach them decide.
    if (!type || !type->number || (type->size == 1 && type_is_plain(type)))
        return;
    if (!newest_set_type(address, shape_from_start(shape), type->number))
        find_and_set_type(address, type, shape);
}
