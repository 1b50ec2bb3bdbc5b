#include "store/manifest.h"

void manifest_write(struct buffer *bytes, const struct holding *holding) {
    BUFFER_PUSH(bytes, size_t, holding->log_size);
    BUFFER_PUSH(bytes, size_t, holding->image_size);
    buffer_append_sized(bytes, holding->log_sums.at, holding->log_sums.left);
    buffer_append_sized(bytes, holding->image_sums.at, holding->image_sums.left);
}

void manifest_read(struct manifest *manifest, struct code code, struct reader bytes) {
    *manifest = (struct manifest){.code = code};
    size_t data = (size_t)erasure_data(code);
    for (struct holding *holding = manifest->members; bytes.left; holding++) {
        holding->log_size = *READER_TAKE(&bytes, size_t);
        holding->image_size = *READER_TAKE(&bytes, size_t);
        holding->log_sums = reader_take_sized(&bytes);
        holding->image_sums = reader_take_sized(&bytes);
        size_t rows =
            (blocks_in(holding->log_size) + blocks_in(holding->image_size) + data - 1) / data;
        if (rows > manifest->rows)
            manifest->rows = rows;
    }
}

struct place manifest_place(const struct manifest *manifest, int member, size_t row, int position) {
    const struct holding *holding = &manifest->members[member];
    size_t block = row * (size_t)erasure_data(manifest->code) + (size_t)position;
    bool is_in_log = block < blocks_in(holding->log_size);
    if (!is_in_log)
        block -= blocks_in(holding->log_size);
    return (struct place){is_in_log, block * BLOCK_BYTES,
                          block_size(is_in_log ? holding->log_size : holding->image_size, block)};
}

static struct sum sum_in(const struct manifest *manifest, int member, size_t row, int position) {
    const struct holding *holding = &manifest->members[member];
    struct place place = manifest_place(manifest, member, row, position);
    return sum_at(place.is_in_log ? holding->log_sums : holding->image_sums,
                  place.offset / BLOCK_BYTES);
}

bool manifest_rows_are_equal(const struct manifest *a, const struct manifest *b, size_t row) {
    for (int member = 0; member < a->code.members; member++)
        for (int position = 0; position < erasure_data(a->code); position++)
            if (!sums_are_equal(sum_in(a, member, row, position), sum_in(b, member, row, position)))
                return false;
    return true;
}
