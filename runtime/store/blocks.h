// An image in memory has a checksum for each block. They show which blocks another process lacks,
// and whether the image is still what was saved.
#ifndef RESIL_STORE_BLOCKS_H
#define RESIL_STORE_BLOCKS_H

#include "base/draft.h"
#include "base/sums.h"

static inline size_t blocks_in(size_t size) {
    return (size + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

// The size of a block among `size` bytes; 0 past their end.
static inline size_t block_size(size_t size, size_t block) {
    size_t rest = block < blocks_in(size) ? size - block * BLOCK_BYTES : 0;
    return rest < BLOCK_BYTES ? rest : BLOCK_BYTES;
}

struct sum sum_of(const void *bytes, size_t size);

static inline bool sums_are_equal(struct sum a, struct sum b) {
    return a.low == b.low && a.high == b.high;
}

// The sum of a block in a list of them, which may be too short.
static inline struct sum sum_at(struct reader sums, size_t block) {
    return block < sums.left / sizeof(struct sum) ? ((const struct sum *)sums.at)[block]
                                                  : (struct sum){0};
}

// Makes `image` equal to the draft, and `sums` its sums, in one pass. A block with the sum that it
// had is only read; and not even that, if `known` gives its sum.
void blocks_overwrite(struct buffer *image, struct buffer *sums, const struct draft *draft,
                      struct reader known);

// Sets `sums` to those of the draft. The first `known` of them are right already, or zeros.
void blocks_sum(const struct draft *draft, size_t known, struct buffer *sums);

// Blocks that lie side by side.
struct run {
    size_t offset;
    size_t size;
};

// Sets `runs` to the blocks among `size` bytes whose sums differ. A run ends at `longest` bytes.
void blocks_list_changes(struct reader had, struct reader sums, size_t size, size_t longest,
                         struct buffer *runs);

// Whether the bytes have these sums.
bool blocks_are_sound(struct reader bytes, struct reader sums);
// Ends the job if the image of that rank lacks them.
void blocks_require_sound(struct reader image, struct reader sums, int rank);

#endif
