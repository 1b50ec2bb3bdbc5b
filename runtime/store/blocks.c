#include "store/blocks.h"

#include <string.h>
#include <xxhash.h>

#ifdef RESIL_HAS_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif
#ifdef __SSE2__
#include <emmintrin.h>
#endif

// A block is summed and copied from here, where it is in the cache and no thread can change it.
static _Alignas(64) char stage[BLOCK_BYTES];

struct sum sum_of(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct sum){hash.low64, hash.high64 | 1};
}

// An image is not read again soon. On x86, memcpy goes past the cache only for much longer runs.
static void copy_past_cache(char *to, size_t size) {
    size_t done = 0;
#ifdef __SSE2__
    if ((uintptr_t)to % sizeof(__m128i) == 0)
        for (; done + sizeof(__m128i) <= size; done += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + done), _mm_load_si128((__m128i *)(stage + done)));
    _mm_sfence();
#endif
    memcpy(to + done, stage + done, size - done);
}

static const char *view(const struct draft *draft, size_t offset, size_t size) {
    const char *bytes = draft_find(draft, offset, size);
    if (bytes)
        return bytes;
    draft_copy(draft, offset, size, stage);
    return stage;
}

static struct sum *resize_sums(struct buffer *sums, size_t size) {
    sums->size = 0;
    return buffer_extend(sums, blocks_in(size) * sizeof(struct sum));
}

void blocks_overwrite(struct buffer *image, struct buffer *sums, const struct draft *draft) {
    size_t size = draft_size(draft), old_size = sums->size ? image->size : 0;
    struct sum *sum = resize_sums(sums, size);
    image->size = 0;
    buffer_extend(image, size);
    for (size_t block = 0; block < blocks_in(size); block++) {
        size_t offset = block * BLOCK_BYTES, length = block_size(size, block);
        const char *bytes = view(draft, offset, length);
        if (length == block_size(old_size, block) && !memcmp(image->data + offset, bytes, length))
            continue;
        if (bytes != stage)
            memcpy(stage, bytes, length);
        sum[block] = sum_of(stage, length);
        copy_past_cache(image->data + offset, length);
    }
}

void blocks_sum(const struct draft *draft, size_t known, struct buffer *sums) {
    size_t size = draft_size(draft);
    struct sum *sum = resize_sums(sums, size);
    for (size_t block = known; block < blocks_in(size); block++) {
        size_t length = block_size(size, block);
        sum[block] = sum_of(view(draft, block * BLOCK_BYTES, length), length);
    }
}

bool blocks_are_sound(struct reader bytes, struct reader sums) {
    for (size_t block = 0; block < blocks_in(bytes.left); block++)
        if (!sums_are_equal(sum_of(bytes.at + block * BLOCK_BYTES, block_size(bytes.left, block)),
                            sum_at(sums, block)))
            return false;
    return sums.left == blocks_in(bytes.left) * sizeof(struct sum);
}
