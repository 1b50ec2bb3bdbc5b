// Overwrites an older version of some bytes, and finds which parts have stayed the same. Comparing
// contents also sees what RDMA and the kernel have written.
#ifndef RESIL_BASE_DELTA_H
#define RESIL_BASE_DELTA_H

#include "base/buffer.h"
#include "base/map.h"

enum { DELTA_BLOCK = 64 << 10 };

struct stretch_of_bytes {
    size_t start;
    size_t size;
};

struct delta {
    size_t old_size;    // how much of the buffer's memory holds the older version
    struct buffer same; // struct stretch_of_bytes, in order
    struct map places;  // lasts from one version to the next
};

#define DELTA_EMPTY {.places = MAP_OF(size_t)}

void delta_begin(struct delta *delta, size_t old_size);

// Copies `size` bytes to `start` in the buffer, which has room. Starts must rise.
void delta_copy(struct delta *delta, struct buffer *to, size_t start, const char *from,
                size_t size);

// Where to put a large part, `earliest` or later, so that it stays in its place when the parts
// before it change their size a little. `key` is not 0.
size_t delta_place(struct delta *delta, uint64_t key, size_t earliest);

// Appends what is not known to be the same among `size` bytes, in stretches of up to `longest`.
void delta_list_changes(const struct delta *delta, size_t size, size_t longest,
                        struct buffer *changes);

#endif
