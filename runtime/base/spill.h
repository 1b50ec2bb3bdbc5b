// Memory for buffers that move to disk when they grow large: a mapping of a file that has no name.
#ifndef RESIL_BASE_SPILL_H
#define RESIL_BASE_SPILL_H

#include "base/buffer.h"

// A buffer that may spill does so past `threshold` bytes.
void spill_configure(size_t threshold, const char *directory);
bool spill_is_due(const struct buffer *buffer, size_t capacity);

// Returns false, with the buffer unchanged, if the disk has no room.
bool spill_grow(struct buffer *buffer, size_t capacity);
void spill_release(const struct buffer *buffer);

#endif
