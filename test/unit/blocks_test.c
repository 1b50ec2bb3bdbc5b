#include "expect.h"
#include "store/blocks.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { ROOM = 20 * BLOCK_BYTES };

static char state[ROOM];

// Borrows and copies the state in parts of random sizes.
static void draft_state(struct draft *draft, size_t size) {
    draft_clear(draft);
    for (size_t done = 0, part; done < size; done += part) {
        part = 1 + random_below(random_below(2) ? 5000 : 3 * BLOCK_BYTES);
        part = part < size - done ? part : size - done;
        draft_borrow(draft, state + done, part);
    }
}

static size_t count_changes(const struct buffer *old, const struct buffer *sums) {
    size_t changes = 0;
    for (size_t block = 0; block < BUFFER_COUNT(sums, struct sum); block++)
        changes += !sums_are_equal(sum_at(reader_of(old), block), sum_at(reader_of(sums), block));
    return changes;
}

// However the state grows, shrinks and is cut up, the image equals it, and only the sums of touched
// blocks change.
static void test_overwriting(void) {
    struct draft draft = {0};
    struct buffer image = {0}, sums = {0}, old = {0}, promised = {0};
    size_t size = ROOM;
    for (int round = 0; round < 200; round++) {
        bool keeps_size = round && random_below(3);
        size = keeps_size ? size : 1 + random_below(ROOM);
        size_t touched = random_below(4);
        for (size_t i = 0; i < touched; i++)
            state[random_below(2) ? random_below(size) : size - 1]++;
        draft_state(&draft, size);
        blocks_sum(&draft, 0, &promised);
        blocks_overwrite(&image, &sums, &draft, (struct reader){0});
        EXPECT(image.size == size && memcmp(image.data, state, size) == 0);
        EXPECT(blocks_are_sound(reader_of(&image), reader_of(&sums)));
        EXPECT(count_changes(&promised, &sums) == 0);
        size_t changes = count_changes(&old, &sums);
        EXPECT(!keeps_size || (changes <= touched && (changes || !touched)));
        buffer_swap(&old, &promised);
    }

    // What is known is not read.
    state[0]++;
    draft_state(&draft, size);
    blocks_overwrite(&image, &sums, &draft, reader_of(&old));
    EXPECT(image.data[0] != state[0]);
    blocks_overwrite(&image, &sums, &draft, (struct reader){0});
    EXPECT(image.data[0] == state[0]);

    image.data[size / 2] ^= 1;
    EXPECT(!blocks_are_sound(reader_of(&image), reader_of(&sums)));
    image.data[size / 2] ^= 1;
    EXPECT(blocks_are_sound(reader_of(&image), reader_of(&sums)));
    image.size--;
    EXPECT(!blocks_are_sound(reader_of(&image), reader_of(&sums)));

    draft_release(&draft);
    buffer_release(&image);
    buffer_release(&sums);
    buffer_release(&old);
    buffer_release(&promised);
}

// So many changes go both ways of copying, and then the quicker.
static void test_long_image(void) {
    struct draft draft = {0};
    struct buffer image = {0}, sums = {0}, expected = {0};
    for (int part = 0; part < 16; part++)
        draft_borrow(&draft, state + part, ROOM - 17);
    blocks_overwrite(&image, &sums, &draft, (struct reader){0});
    draft_write(&draft, &expected);
    EXPECT(image.size == expected.size && memcmp(image.data, expected.data, image.size) == 0);
    EXPECT(blocks_are_sound(reader_of(&expected), reader_of(&sums)));
    draft_release(&draft);
    buffer_release(&image);
    buffer_release(&sums);
    buffer_release(&expected);
}

static void test_large_parts_are_not_copied(void) {
    struct draft draft = {0};
    draft_borrow(&draft, state, 16);
    draft_borrow(&draft, state + 100, ROOM - 100);
    EXPECT(draft_size(&draft) == ROOM - 84 && draft.bytes.size < 32);
    EXPECT(draft_find(&draft, 20, 1000) == state + 104 && !draft_find(&draft, 8, 16));
    draft_release(&draft);
}

// The processor tells which registers are in use, if it has XGETBV with ECX = 1.
static void test_vector_registers_are_left_clear(void) {
#ifdef __x86_64__
    enum { HAS_QUERY = 4, UPPER_HALVES = 1 << 2 | 1 << 6 };
    unsigned features, in_use, unused;
    if (!__get_cpuid_count(0xd, 1, &features, &unused, &unused, &unused) || !(features & HAS_QUERY))
        return;
    sum_of(state, BLOCK_BYTES);
    __asm__ volatile("xgetbv" : "=a"(in_use), "=d"(unused) : "c"(1));
    EXPECT(!(in_use & UPPER_HALVES));
#endif
}

int main(void) {
    test_vector_registers_are_left_clear();
    for (size_t i = 0; i < ROOM; i++)
        state[i] = (char)random_below(256);
    test_overwriting();
    test_long_image();
    test_large_parts_are_not_copied();
    return 0;
}
