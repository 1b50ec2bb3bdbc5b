// Growing arrays of bytes, and a checked reader for them. Lack of memory ends the job.
#ifndef RESIL_BASE_BUFFER_H
#define RESIL_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool may_spill, is_log;    // for spill.h; these outlast a release
    bool is_mapped, is_sealed; // by spill.h
    size_t pinned; // so many bytes are, for a device; `unpin` comes before they move or go
    void (*unpin)(void *data);
};

// For what may grow as large as the program's state.
#define IMAGE_BUFFER {.may_spill = true}
#define LOG_BUFFER {.may_spill = true, .is_log = true}

// Adds `size` bytes, not set, and returns them. Earlier pointers into the buffer go stale.
void *buffer_extend(struct buffer *buffer, size_t size);
// Makes room for `size` more bytes. Returns false if there is none.
bool buffer_reserve(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
// Appends text, and leaves a null after it that the size does not count.
void buffer_print(struct buffer *buffer, const char *format, ...)
    __attribute__((__format__(__printf__, 2, 3)));
// Closes the gap that an item leaves.
void buffer_remove(struct buffer *buffer, void *item, size_t item_size);
// Gives back the memory of the whole pages between two places in a buffer, which then read as
// zeros. Returns where to begin the next time.
const char *buffer_discard(const char *start, const char *end);
void buffer_unpin(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
// Declares a buffer that is released however the block is left.
#define SCOPED_BUFFER(name) struct buffer name __attribute__((cleanup(buffer_release))) = {0}
void buffer_swap(struct buffer *a, struct buffer *b);

// Writes a length and the bytes, padded so that what follows is aligned to 8.
void buffer_append_sized(struct buffer *buffer, const void *bytes, size_t size);
// The same, leaving the bytes for the caller to set.
void *buffer_extend_sized(struct buffer *buffer, size_t size);

// For bytes that are appended in several steps: pass what the first returns to the second.
size_t buffer_begin_sized(struct buffer *buffer);
void buffer_end_sized(struct buffer *buffer, size_t start);

// A buffer as an array of `type`.
#define BUFFER_PUSH(buffer, type, ...)                                                             \
    (void)(*(type *)buffer_extend((buffer), sizeof(type)) = (type){__VA_ARGS__})
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))
#define BUFFER_AT(buffer, type, index) ((type *)(void *)(buffer)->data + (index))
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` make a declaration
#define BUFFER_EACH(buffer, type, item)                                                            \
    for (type *item = (type *)(void *)(buffer)->data;                                              \
         item && (const char *)item < (buffer)->data + (buffer)->size; item++)
// NOLINTEND(bugprone-macro-parentheses)

void buffer_sort(struct buffer *buffer, size_t item_size,
                 int (*compare)(const void *, const void *));

struct reader {
    const char *at;
    size_t left;
};

static inline struct reader reader_of(const struct buffer *buffer) {
    return (struct reader){buffer->data, buffer->size};
}

// Reading past the end means that memory was overwritten, and ends the job.
const void *reader_take(struct reader *reader, size_t size);
struct reader reader_take_sized(struct reader *reader);
#define READER_TAKE(reader, type) ((const type *)reader_take((reader), sizeof(type)))

// Zeroed memory that is no part of the program's state.
void *checked_calloc(size_t count, size_t size);

#endif
