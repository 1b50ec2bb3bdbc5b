// Sums of what files hold, by which a later process can tell whether they still do.
#ifndef RESIL_FILES_DIGEST_H
#define RESIL_FILES_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// It depends on the bytes and their offsets, and not on the order or the pieces in which they come.
struct digest {
    uint64_t low, high;
};

void digest_add(struct digest *digest, uint64_t offset, const void *bytes, size_t size);
// Returns false if the file is too short.
bool digest_add_file(struct digest *digest, int fd, uint64_t offset, uint64_t size);

static inline bool digests_are_equal(struct digest a, struct digest b) {
    return a.low == b.low && a.high == b.high;
}

enum { SAMPLED_WHOLE = 64 << 10 };

// Of the first `size` bytes of a file: all of a small one, and the two ends of a larger one.
uint64_t digest_sample(const char *path, uint64_t size);

#endif
