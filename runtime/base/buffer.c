#include "base/buffer.h"

#include "base/context.h"
#include "base/report.h"
#include "base/spill.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noreturn)) static void out_of_memory(size_t size) {
    report_fatal("no memory for %zu more bytes of checkpoint data; run fewer ranks on each node, "
                 "or leave scratch arrays out with skip()",
                 size);
}

// They are quicker to touch first. The C library maps a block this large by itself, and the advice
// must cover the whole mapping, or mremap could no longer move it.
static void ask_for_huge_pages(const struct buffer *buffer) {
    enum { LARGE = 64 << 20 };
    if (buffer->capacity < LARGE)
        return;
    size_t lead = (uintptr_t)buffer->data % (size_t)sysconf(_SC_PAGESIZE);
    madvise(buffer->data - lead, lead + malloc_usable_size(buffer->data), MADV_HUGEPAGE);
}

void buffer_unpin(struct buffer *buffer) {
    if (buffer->pinned)
        buffer->unpin(buffer->data);
    buffer->pinned = 0;
}

const char *buffer_discard(const char *start, const char *end) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t first = ((uintptr_t)start + page - 1) / page * page,
              last = (uintptr_t)end / page * page;
    if (first >= last)
        return start;
    IN_RUNTIME;
    madvise((void *)first, last - first, MADV_DONTNEED);
    return (const char *)last;
}

bool buffer_reserve(struct buffer *buffer, size_t size) {
    if (buffer->data && size <= buffer->capacity - buffer->size && !buffer->is_sealed)
        return true;
    IN_RUNTIME;
    buffer_unpin(buffer);
    size_t needed = buffer->size + size;
    size_t capacity = needed + needed / 2 + 64;
    if (spill_is_due(buffer, needed))
        return spill_reserve(buffer, needed);
    char *data = realloc(buffer->data, capacity);
    if (data) {
        buffer->data = data;
        buffer->capacity = capacity;
        ask_for_huge_pages(buffer);
    }
    return data;
}

void *buffer_extend(struct buffer *buffer, size_t size) {
    if (!buffer_reserve(buffer, size)) {
        if (buffer->may_spill)
            report_fatal("neither memory nor %s has room for %zu bytes of %s; name a larger disk "
                         "with --spill-dir",
                         spill_directory(), buffer->size + size,
                         buffer->is_log ? "the set-up log" : "a checkpoint");
        out_of_memory(size);
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (size)
        spill_copy(buffer_extend(buffer, size), bytes, size);
}

void buffer_print(struct buffer *buffer, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    vsnprintf(buffer_extend(buffer, size), size, format, again);
    buffer->size--;
    va_end(again);
    va_end(arguments);
}

void buffer_remove(struct buffer *buffer, void *item, size_t item_size) {
    buffer->size -= item_size;
    memmove(item, (char *)item + item_size, (size_t)(buffer->data + buffer->size - (char *)item));
}

void buffer_release(struct buffer *buffer) {
    IN_RUNTIME;
    buffer_unpin(buffer);
    if (buffer->is_mapped)
        spill_release(buffer);
    else
        free(buffer->data);
    *buffer = (struct buffer){.may_spill = buffer->may_spill, .is_log = buffer->is_log};
}

void buffer_swap(struct buffer *a, struct buffer *b) {
    struct buffer first = *a;
    *a = *b;
    *b = first;
}

static size_t padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

void *buffer_extend_sized(struct buffer *buffer, size_t size) {
    BUFFER_PUSH(buffer, uint64_t, size);
    char *bytes = buffer_extend(buffer, padded(size));
    memset(bytes + size, 0, padded(size) - size);
    return bytes;
}

void buffer_append_sized(struct buffer *buffer, const void *bytes, size_t size) {
    spill_copy(buffer_extend_sized(buffer, size), bytes, size);
}

void buffer_sort(struct buffer *buffer, size_t item_size,
                 int (*compare)(const void *, const void *)) {
    if (buffer->size > item_size)
        qsort(buffer->data, buffer->size / item_size, item_size, compare);
}

const void *reader_take(struct reader *reader, size_t size) {
    if (size > reader->left)
        report_fatal("a checkpoint is damaged; look for a write out of bounds in the program");
    const char *bytes = reader->at;
    if (size)
        reader->at += size;
    reader->left -= size;
    return bytes;
}

struct reader reader_take_sized(struct reader *reader) {
    uint64_t size = *READER_TAKE(reader, uint64_t);
    struct reader part = {reader_take(reader, size), size};
    reader_take(reader, padded(size) - size);
    return part;
}

void *checked_calloc(size_t count, size_t size) {
    IN_RUNTIME;
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        out_of_memory(count * size);
    return memory;
}

size_t buffer_begin_sized(struct buffer *buffer) {
    BUFFER_PUSH(buffer, uint64_t, 0);
    return buffer->size;
}

void buffer_end_sized(struct buffer *buffer, size_t start) {
    uint64_t size = buffer->size - start;
    memcpy(buffer->data + start - sizeof size, &size, sizeof size);
    buffer_append(buffer, &(uint64_t){0}, -size % sizeof size);
}
