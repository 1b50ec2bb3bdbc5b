// What a parity group's blocks were made from: the sizes and sums of every member's set-up log and
// image. A member's blocks are those of its log, then those of its image.
#ifndef RESIL_STORE_MANIFEST_H
#define RESIL_STORE_MANIFEST_H

#include "store/blocks.h"
#include "store/erasure.h"

struct holding {
    size_t log_size;
    size_t image_size;
    struct reader log_sums;
    struct reader image_sums;
};

// It points into the bytes that it was read from.
struct manifest {
    struct code code;
    size_t rows;
    struct holding members[ERASURE_MOST_MEMBERS];
};

// The bytes are the members' holdings in their order.
void manifest_write(struct buffer *bytes, const struct holding *holding);
// With no bytes, it has no rows.
void manifest_read(struct manifest *manifest, struct code code, struct reader bytes);

bool manifest_rows_are_equal(const struct manifest *a, const struct manifest *b, size_t row);

struct place {
    bool is_in_log;
    size_t offset;
    size_t size; // what a block lacks counts as zeros
};

// Of the block at a position below erasure_data in a row.
struct place manifest_place(const struct manifest *manifest, int member, size_t row, int position);

#endif
