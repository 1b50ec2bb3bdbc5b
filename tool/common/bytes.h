// A run of any bytes that grows as needed; `{0}` is the empty one.
#ifndef RESIL_TOOL_BYTES_H
#define RESIL_TOOL_BYTES_H

#include <stddef.h>

struct bytes {
    char *data;
    size_t size;
    size_t capacity;
};

void bytes_append(struct bytes *bytes, const char *data, size_t size);
void bytes_assign(struct bytes *bytes, const struct bytes *source);
void bytes_free(struct bytes *bytes);

#endif
