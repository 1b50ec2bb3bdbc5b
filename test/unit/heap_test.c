#include "base/context.h"
#include "expect.h"
#include "state/heap.h"
#include "state/newest.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { SLOTS = 400 };

struct held {
    unsigned char *start;
    size_t size;
    unsigned char fill;
};

static size_t random_size(void) {
    static const size_t limits[] = {16, 200, 9000, 300000};
    return 1 + random_below(limits[random_below(4)]);
}

static void expect_filled(const unsigned char *start, size_t size, unsigned char fill) {
    EXPECT(start[0] == fill && memcmp(start, start + 1, size - 1) == 0);
}

static void count_block(const struct block *block, void *count) {
    (void)block;
    ++*(size_t *)count;
}

static size_t live_blocks(void) {
    size_t count = 0;
    heap_each_block(count_block, &count);
    return count;
}

static void change(struct held *held) {
    size_t size = random_size(), alignment = (size_t)HEAP_ALIGNMENT << random_below(11);
    if (held->start && random_below(2)) {
        held->start = heap_resize(held->start, size);
        expect_filled(held->start, size < held->size ? size : held->size, held->fill);
    } else {
        if (held->start)
            heap_free(held->start);
        bool zeroed = random_below(2);
        held->start = zeroed ? heap_allocate_zeroed(size) : heap_allocate(size, alignment);
        if (zeroed)
            expect_filled(held->start, size, 0);
        else
            EXPECT((uintptr_t)held->start % alignment == 0);
    }
    held->size = size;
    held->fill = (unsigned char)(1 + random_below(255));
    memset(held->start, held->fill, size);
}

// Blocks never overlap, keep their contents, and are found from any byte inside them.
static void test_random_use(void) {
    static struct held blocks[SLOTS];
    for (int round = 0; round < 30000; round++) {
        struct held *held = &blocks[random_below(SLOTS)];
        if (held->start)
            expect_filled(held->start, held->size, held->fill);
        change(held);
        struct block found;
        EXPECT(heap_find(held->start + random_below(held->size), &found));
        EXPECT(found.start == (char *)held->start && found.size == held->size);
    }
    EXPECT(live_blocks() == SLOTS);
    for (int i = 0; i < SLOTS; i++)
        heap_free(blocks[i].start);
    struct block found;
    EXPECT(live_blocks() == 0 && !heap_find(blocks[0].start, &found));
}

static void test_size_classes(void) {
    for (size_t size = 1; size <= SMALL_LIMIT; size++) {
        unsigned class = slab_class_of(size);
        EXPECT(size <= slab_classes[class].size && (!class || size > slab_classes[class - 1].size));
    }
}

static void test_impossible_sizes(void) {
    errno = 0;
    EXPECT(!heap_allocate(SIZE_MAX, HEAP_ALIGNMENT) && errno == ENOMEM);
    EXPECT(!heap_allocate_zeroed(SIZE_MAX - 4096));
    EXPECT(!heap_allocate(1, (size_t)1 << 62));
}

// The short cut types the newest block once, and no slot that has been freed.
static void test_newest(void) {
    void *older = heap_allocate(24, HEAP_ALIGNMENT), *newest = heap_allocate(24, HEAP_ALIGNMENT);
    EXPECT(!newest_set_type(older, BLOCK_ELEMENTS, 5));
    EXPECT(newest_set_type(newest, BLOCK_ELEMENTS, 5) && !newest_set_type(newest, BLOCK_HEADER, 6));
    struct block found;
    EXPECT(heap_find(newest, &found));
    EXPECT(found.shape == BLOCK_ELEMENTS && found.type == 5 && found.size == 24);
    heap_free(newest);
    EXPECT(!newest_set_type(newest, BLOCK_ELEMENTS, 5));
    heap_free(older);
}

static void *churn(void *main_block) {
    heap_free(main_block);
    for (int i = 0; i < 20000; i++)
        heap_free(heap_allocate(1 + i % 10000, HEAP_ALIGNMENT));
    return NULL;
}

// What threads do, and when, changes nothing in the main thread's zone until it settles.
static void test_threads(void) {
    pthread_t threads[4];
    void *blocks[4];
    for (int i = 0; i < 4; i++)
        blocks[i] = heap_allocate(64, HEAP_ALIGNMENT);
    uint64_t layout = heap_layout_digest();
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn, blocks[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    EXPECT(heap_layout_digest() == layout);
    heap_settle();
    EXPECT(live_blocks() == 0);
}

int main(void) {
    context.main_thread = true;
    test_random_use();
    test_impossible_sizes();
    test_size_classes();
    test_newest();
    test_threads();
    return 0;
}
