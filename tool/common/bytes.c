#include "common/bytes.h"

#include "common/fail.h"

#include <stdlib.h>
#include <string.h>

void bytes_append(struct bytes *bytes, const char *data, size_t size) {
    if (size == 0)
        return;
    if (size > bytes->capacity - bytes->size) {
        bytes->capacity = 2 * (bytes->size + size);
        bytes->data = allocated(realloc(bytes->data, bytes->capacity));
    }
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

void bytes_assign(struct bytes *bytes, const struct bytes *source) {
    bytes->size = 0;
    bytes_append(bytes, source->data, source->size);
}

void bytes_free(struct bytes *bytes) {
    free(bytes->data);
    *bytes = (struct bytes){0};
}
