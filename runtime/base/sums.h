// The checksum of one block of an image: XXH3 with 128 bits.
#ifndef RESIL_BASE_SUMS_H
#define RESIL_BASE_SUMS_H

#include <stdint.h>

enum { BLOCK_BYTES = 64 << 10 };

// All zeros stands for a block of which nothing is known.
struct sum {
    uint64_t low, high;
};

#endif
