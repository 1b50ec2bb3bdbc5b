#include "store/blocks.h"

#include "base/context.h"
#include "base/report.h"
#include "base/spill.h"
#include "store/device_blocks.h"
#include "store/vectors.h"

#include <string.h>
#include <xxhash.h>

#ifdef RESIL_HAS_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif
#ifdef __SSE2__
#include <emmintrin.h>
#endif

// For a block that lies in several pieces, or on disk.
static _Alignas(64) char stage[BLOCK_BYTES];

static struct sum sum_from(XXH128_hash_t hash) {
    vectors_clear();
    return (struct sum){hash.low64, hash.high64 | 1};
}

struct sum sum_of(const void *bytes, size_t size) {
    return sum_from(XXH3_128bits(bytes, size));
}

// The sum is always of the copy, since a thread may change the original meanwhile.
typedef struct sum way_to_copy(char *to, const char *from, size_t size);

static struct sum copy_through_cache(char *to, const char *from, size_t size) {
    enum { LINE = 64, AHEAD = 2048 };
    size_t done = 0;
    for (; done + LINE <= size; done += LINE) {
        __builtin_prefetch((const char *)((uintptr_t)from + done + AHEAD), 0, 2);
        __builtin_prefetch((const char *)((uintptr_t)to + done + AHEAD), 1, 2);
        memcpy(to + done, from + done, LINE);
    }
    memcpy(to + done, from + done, size - done);
    return sum_of(to, size);
}

// On x86, memcpy goes past the cache only for much longer runs. Each piece is summed while the
// memory is still taking it, so the sum costs no time.
static struct sum copy_past_cache(char *to, const char *from, size_t size) {
#ifdef __SSE2__
    enum { PIECE = 4096 };
    static XXH3_state_t *state;
    if ((uintptr_t)to % sizeof(__m128i) == 0 && size == BLOCK_BYTES &&
        (state || (state = XXH3_createState()))) {
        _Alignas(64) char piece[PIECE];
        XXH3_128bits_reset(state);
        for (const char *end = from + size; from < end; from += PIECE, to += PIECE) {
            for (size_t done = 0; done < PIECE; done += sizeof(__m128i)) {
                __m128i part = _mm_loadu_si128((const __m128i *)(from + done));
                _mm_store_si128((__m128i *)(piece + done), part);
                _mm_stream_si128((__m128i *)(to + done), part);
            }
            XXH3_128bits_update(state, piece, PIECE);
            vectors_clear();
        }
        _mm_sfence();
        return sum_from(XXH3_128bits_digest(state));
    }
#endif
    return copy_through_cache(to, from, size);
}

// Which way is quicker depends on the processor, by a half either way. So each image begins with a
// race between them.
struct race {
    size_t blocks;
    double seconds[2];
};

static struct sum copy_block(struct race *race, char *to, const char *from, size_t size) {
    enum { LAP = 64, LAPS = 4 };
    static way_to_copy *const ways[] = {copy_through_cache, copy_past_cache};
    if (race->blocks == (size_t)LAP * LAPS)
        return ways[race->seconds[1] < race->seconds[0]](to, from, size);
    size_t way = race->blocks++ / LAP % 2;
    double start = context_now();
    struct sum sum = ways[way](to, from, size);
    race->seconds[way] += context_now() - start;
    return sum;
}

static const char *view(const struct draft *draft, size_t offset, size_t size) {
    const char *bytes = draft_find(draft, offset, size);
    if (bytes && !spill_is_on_disk(bytes))
        return bytes;
    draft_copy(draft, offset, size, stage);
    return stage;
}

static struct sum *resize_sums(struct buffer *sums, size_t size) {
    sums->size = 0;
    return buffer_extend(sums, blocks_in(size) * sizeof(struct sum));
}

// Takes the first of `rest` if it is that block.
static const struct device_block *take_if_on_device(struct reader *rest, size_t block) {
    bool is_next = rest->left && ((const struct device_block *)rest->at)->index == block;
    return is_next ? READER_TAKE(rest, struct device_block) : NULL;
}

static bool is_known_to_be(struct reader known, size_t block, struct sum sum) {
    return sum_at(known, block).high && sums_are_equal(sum_at(known, block), sum);
}

static void overwrite_on_disk(struct buffer *image, struct sum *sums, const struct draft *draft,
                              struct reader known) {
    for (size_t block = 0; block < blocks_in(image->size); block++) {
        if (is_known_to_be(known, block, sums[block]))
            continue;
        size_t offset = block * BLOCK_BYTES, length = block_size(image->size, block);
        draft_copy(draft, offset, length, stage);
        struct sum sum = sum_of(stage, length);
        if (!sums_are_equal(sum, sums[block]))
            spill_copy(image->data + offset, stage, length);
        sums[block] = sum;
    }
}

// A block that has changed mostly begins otherwise. If not, its sum takes half the reading that a
// comparison would.
static bool is_unchanged(const char *old, struct sum old_sum, const char *bytes, size_t size) {
    enum { GLANCE = 128 };
    return old_sum.high && memcmp(old, bytes, size < GLANCE ? size : GLANCE) == 0 &&
           sums_are_equal(sum_of(bytes, size), old_sum);
}

void blocks_overwrite(struct buffer *image, struct buffer *sums, const struct draft *draft,
                      struct reader known) {
    size_t size = draft_size(draft), old_size = sums->size ? image->size : 0;
    struct sum *sum = resize_sums(sums, size);
    for (size_t block = 0; block < blocks_in(size); block++)
        if (block_size(size, block) != block_size(old_size, block))
            sum[block] = (struct sum){0};
    image->size = 0;
    buffer_extend(image, size);
    if (spill_is_on_disk(image->data)) {
        overwrite_on_disk(image, sum, draft, known);
        return;
    }
    struct buffer on_devices = {0};
    device_blocks_list(draft, &on_devices);
    device_blocks_start_copy(&on_devices, reader_of(sums), image);
    struct reader rest = reader_of(&on_devices);
    struct race race = {0};
    for (size_t block = 0; block < blocks_in(size); block++) {
        if (take_if_on_device(&rest, block) || is_known_to_be(known, block, sum[block]))
            continue;
        size_t offset = block * BLOCK_BYTES, length = block_size(size, block);
        const char *bytes = view(draft, offset, length);
        if (!is_unchanged(image->data + offset, sum[block], bytes, length))
            sum[block] = copy_block(&race, image->data + offset, bytes, length);
    }
    device_blocks_finish_copy(&on_devices);
    BUFFER_EACH(&on_devices, const struct device_block, block)
        sum[block->index] = block->sum.high
                                ? block->sum
                                : sum_of(image->data + block->index * BLOCK_BYTES, BLOCK_BYTES);
    buffer_release(&on_devices);
}

void blocks_sum(const struct draft *draft, size_t known, struct buffer *sums) {
    size_t size = draft_size(draft);
    struct sum *sum = resize_sums(sums, size);
    struct buffer on_devices = {0};
    device_blocks_list(draft, &on_devices);
    struct reader rest = reader_of(&on_devices);
    for (size_t block = 0; block < blocks_in(size); block++) {
        const struct device_block *on_device = take_if_on_device(&rest, block);
        size_t length = block_size(size, block);
        if (on_device && on_device->sum.high)
            sum[block] = on_device->sum;
        else if (block >= known || !sum[block].high)
            sum[block] = sum_of(view(draft, block * BLOCK_BYTES, length), length);
    }
    buffer_release(&on_devices);
}

void blocks_list_changes(struct reader had, struct reader sums, size_t size, size_t longest,
                         struct buffer *runs) {
    runs->size = 0;
    struct run *last = NULL;
    for (size_t block = 0; block < blocks_in(size); block++) {
        if (sums_are_equal(sum_at(had, block), sum_at(sums, block))) {
            last = NULL;
            continue;
        }
        if (!last || last->size == longest) {
            last = buffer_extend(runs, sizeof *last);
            *last = (struct run){block * BLOCK_BYTES, 0};
        }
        last->size += block_size(size, block);
    }
}

bool blocks_are_sound(struct reader bytes, struct reader sums) {
    for (size_t block = 0; block < blocks_in(bytes.left); block++) {
        const char *start = bytes.at + block * BLOCK_BYTES;
        if (!sums_are_equal(sum_of(start, block_size(bytes.left, block)), sum_at(sums, block)))
            return false;
        spill_note_use(start, block_size(bytes.left, block));
    }
    return sums.left == blocks_in(bytes.left) * sizeof(struct sum);
}

void blocks_require_sound(struct reader image, struct reader sums, int rank) {
    if (!blocks_are_sound(image, sums))
        report_fatal("the checkpoint of rank %d in memory fails its checksum; look for faulty "
                     "memory or a write out of bounds",
                     rank);
}
