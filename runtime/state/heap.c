#include "state/heap.h"

#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "state/zone.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// A slab is a run of equal slots, with a tag for each at its end.
enum { SLAB_PAGES = 16, SLAB_BYTES = SLAB_PAGES * PAGE_BYTES, SMALL_LIMIT = 8192 };

// A tag holds the shape, then the unused bytes of the slot, then the type. A free slot has shape 0,
// and above it the next free slot.
enum { SHAPE_BITS = 3, SLACK_BITS = 12, TYPE_SHIFT = SHAPE_BITS + SLACK_BITS };
enum { SHAPE_MASK = (1 << SHAPE_BITS) - 1, SLACK_MASK = (1 << SLACK_BITS) - 1 };

// Large blocks start at different cache lines, or arrays that are read together evict each other.
enum { CACHE_LINE = 64, COLOUR_STRIDE = 5 * CACHE_LINE };

struct size_class {
    uint32_t size;
    uint32_t slots;
    uint32_t reciprocal;
};

#define CLASS(size) {size, SLAB_BYTES / ((size) + 4), UINT32_MAX / (size) + 1}
#define DOUBLING(from)                                                                             \
    CLASS((from) * 5 / 4), CLASS((from) * 6 / 4), CLASS((from) * 7 / 4), CLASS((from) * 2)
static const struct size_class classes[SIZE_CLASSES] = {
    CLASS(16),     CLASS(32),      CLASS(48),      CLASS(64),     CLASS(80),
    CLASS(96),     CLASS(112),     CLASS(128),     DOUBLING(128), DOUBLING(256),
    DOUBLING(512), DOUBLING(1024), DOUBLING(2048), DOUBLING(4096)};

// Only the main thread changes the main zone, so that zone needs no lock.
static pthread_mutex_t locks[HEAP_ZONES];
static void *_Atomic frees_from_threads;
static bool eager_settling;
static atomic_uint threads_seen;
static FAST_THREAD_LOCAL unsigned thread_zone;

// The main thread's newest small block, until it frees any. Most are given a type at once.
static struct {
    const void *start;
    uint32_t *tag;
} newest;

static unsigned class_of(size_t size) {
    if (size <= 128)
        return (unsigned)(size - 1) / 16;
    unsigned power = 63 - (unsigned)__builtin_clzl(size - 1);
    return 8 + (power - 7) * 4 + (unsigned)((size - 1) >> (power - 2)) % 4;
}

static uint32_t *tags_of(const struct zone *zone, uint32_t slab) {
    return (uint32_t *)(void *)zone_page_address(zone, slab + SLAB_PAGES) -
           classes[zone->pages[slab].size_class].slots;
}

static uint32_t slot_of(const struct zone *zone, uint32_t slab, const volatile void *address) {
    uint64_t offset = (uintptr_t)address - (uintptr_t)zone_page_address(zone, slab);
    return (uint32_t)(offset * classes[zone->pages[slab].size_class].reciprocal >> 32);
}

ALWAYS_INLINE void *allocate_small(struct zone *zone, size_t size, unsigned size_class) {
    uint32_t *open = &zone->open_slabs[size_class];
    if (!*open) {
        bool is_zero;
        uint32_t fresh = zone_take_run(zone, SLAB_PAGES, RUN_SLAB, &is_zero);
        if (!fresh)
            return NULL;
        zone->pages[fresh].size_class = (uint8_t)size_class;
        zone_link(zone, open, fresh);
    }
    uint32_t slab = *open;
    struct page *run = &zone->pages[slab];
    uint32_t *tags = tags_of(zone, slab);
    uint32_t slot;
    if (run->slab.free_slot) {
        slot = run->slab.free_slot - 1U;
        run->slab.free_slot = (uint16_t)(tags[slot] >> SHAPE_BITS);
    } else {
        slot = run->slab.touched++;
    }
    tags[slot] = BLOCK_UNTYPED | (uint32_t)(classes[size_class].size - size) << SHAPE_BITS;
    if (++run->slab.used == classes[size_class].slots)
        zone_unlink(zone, open, slab);
    char *start = zone_page_address(zone, slab) + (size_t)slot * classes[size_class].size;
    if (zone == zone_at(HEAP_MAIN_ZONE)) {
        newest.start = start;
        newest.tag = &tags[slot];
    }
    return start;
}

static uint32_t pages_for(size_t bytes) {
    return (uint32_t)((bytes + PAGE_BYTES - 1) / PAGE_BYTES);
}

static bool too_large(size_t bytes) {
    return bytes >= (size_t)ZONE_PAGE_LIMIT * PAGE_BYTES;
}

static void *allocate_large(struct zone *zone, size_t size, size_t alignment, bool *is_zero) {
    if (too_large(size) || too_large(alignment))
        return NULL;
    size_t offset = alignment <= CACHE_LINE ? zone->large_blocks++ * COLOUR_STRIDE % PAGE_BYTES : 0;
    size_t spare = alignment > PAGE_BYTES ? alignment - PAGE_BYTES : 0;
    uint32_t first = zone_take_run(zone, pages_for(offset + size + spare), RUN_LARGE, is_zero);
    if (!first)
        return NULL;
    uint32_t lead = pages_for(-(uintptr_t)zone_page_address(zone, first) & (alignment - 1));
    if (lead) {
        uint32_t unaligned = first;
        first = zone_split_run(zone, unaligned, lead);
        zone_free_run(zone, unaligned);
    }
    struct page *run = &zone->pages[first];
    run->offset = (uint16_t)offset;
    run->tag = BLOCK_UNTYPED;
    run->size = size;
    return zone_page_address(zone, first) + offset;
}

static inline void *allocate_in(unsigned index, size_t size, size_t alignment, bool *is_zero) {
    struct zone *zone = zone_at(index);
    if (!zone_mapped_pages[index] && !zone_map(zone, 0))
        return NULL;
    size += !size;
    if (size > SMALL_LIMIT || alignment > PAGE_BYTES)
        return allocate_large(zone, size, alignment, is_zero);
    unsigned size_class = class_of(size);
    while (classes[size_class].size & (alignment - 1))
        size_class++;
    return allocate_small(zone, size, size_class);
}

// Null in a program without OpenMP.
extern int omp_get_thread_num(void) __attribute__((weak));

// A team's threads go by their numbers, so that a replayed region gives each the same addresses.
static unsigned choose_thread_zone(void) {
    enum { THREAD_ZONES = HEAP_ZONES - HEAP_FIRST_THREAD_ZONE };
    return context_in_openmp()
               ? HEAP_FIRST_THREAD_ZONE + (unsigned)omp_get_thread_num() % THREAD_ZONES
               : HEAP_ZONES - 1 - threads_seen++ % THREAD_ZONES;
}

static inline void *allocate(size_t size, size_t alignment, bool *is_zero) {
    if (context.main_thread && !context_in_openmp()) {
        if (eager_settling && atomic_load_explicit(&frees_from_threads, memory_order_relaxed))
            heap_settle();
        return allocate_in(HEAP_MAIN_ZONE, size, alignment, is_zero);
    }
    if (!thread_zone)
        thread_zone = choose_thread_zone();
    pthread_mutex_lock(&locks[thread_zone]);
    void *start = allocate_in(thread_zone, size, alignment, is_zero);
    pthread_mutex_unlock(&locks[thread_zone]);
    return start;
}

void *heap_allocate(size_t size, size_t alignment) {
    if (size - 1 < SMALL_LIMIT && alignment <= HEAP_ALIGNMENT && context.main_thread &&
        zone_mapped_pages[HEAP_MAIN_ZONE] &&
        !atomic_load_explicit(&frees_from_threads, memory_order_relaxed) && !context_in_openmp())
        return allocate_small(zone_at(HEAP_MAIN_ZONE), size, class_of(size));
    bool is_zero;
    return allocate(size, alignment, &is_zero);
}

void *heap_allocate_zeroed(size_t size) {
    bool is_zero = false;
    char *start = allocate(size, HEAP_ALIGNMENT, &is_zero);
    if (!start || is_zero)
        return start;
    if (pages_for(size) < RELEASE_PAGES)
        return memset(start, 0, size);
    struct zone *zone = zone_at(zone_index(start));
    uint32_t run = zone_find_run(zone, start);
    zone_clear_pages(zone, run, zone->pages[run].count);
    return start;
}

void *heap_allocate_for_runtime(unsigned zone, size_t size, size_t pointer_bytes) {
    bool is_zero;
    pthread_mutex_lock(&locks[zone]);
    struct block block = {.start = allocate_in(zone, size, HEAP_ALIGNMENT, &is_zero)};
    pthread_mutex_unlock(&locks[zone]);
    if (!block.start)
        report_fatal("cannot map %zu bytes at %p for Resil's heap; it needs free memory and a "
                     "47-bit address space",
                     size, (void *)zone_at(zone));
    heap_set_type(&block, BLOCK_RUNTIME, (unsigned)(pointer_bytes / sizeof(void *)));
    return memset(block.start, 0, size);
}

char *heap_copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(heap_allocate_for_runtime(HEAP_RUNTIME_ZONE, size, 0), text, size);
}

// Describes slot `slot` of a slab, or the block of a large run. Returns its tag, or null if free.
ALWAYS_INLINE uint32_t *describe(struct zone *zone, uint32_t first, uint32_t slot,
                                 struct block *block) {
    struct page *run = &zone->pages[first];
    uint32_t *tag = &run->tag;
    block->start = zone_page_address(zone, first);
    if (run->kind == RUN_LARGE) {
        block->start += run->offset;
        block->size = run->size;
    } else {
        if (slot >= run->slab.touched)
            return NULL;
        tag = &tags_of(zone, first)[slot];
        block->start += (size_t)slot * classes[run->size_class].size;
        block->size = classes[run->size_class].size - (*tag >> SHAPE_BITS & SLACK_MASK);
    }
    block->shape = *tag & SHAPE_MASK;
    block->type = *tag >> TYPE_SHIFT;
    return block->shape ? tag : NULL;
}

ALWAYS_INLINE uint32_t *find(const volatile void *address, struct block *block, uint32_t *first) {
    struct zone *zone = zone_at(zone_index(address));
    *first = zone_find_run(zone, address);
    return *first ? describe(zone, *first, slot_of(zone, *first, address), block) : NULL;
}

bool heap_find(const volatile void *address, struct block *block) {
    uint32_t run;
    return heap_contains(address) && find(address, block, &run) &&
           (uintptr_t)address - (uintptr_t)block->start < block->size;
}

ALWAYS_INLINE uint32_t *find_start(void *start, struct block *block, uint32_t *run) {
    uint32_t *tag = find(start, block, run);
    if (!tag || block->start != start)
        report_fatal("the program freed or resized %p, which is not a live block; look for a "
                     "double free",
                     start);
    return tag;
}

static void set_tag(uint32_t *tag, enum block_shape shape, unsigned type) {
    *tag = (*tag & SLACK_MASK << SHAPE_BITS) | shape | type << TYPE_SHIFT;
}

bool heap_set_type_of_newest(const volatile void *start, enum block_shape shape, unsigned type) {
    if (!context.main_thread || !start || start != newest.start ||
        (*newest.tag & SHAPE_MASK) != BLOCK_UNTYPED)
        return false;
    set_tag(newest.tag, shape, type);
    return true;
}

void heap_set_type(const struct block *block, enum block_shape shape, unsigned type) {
    struct block found;
    uint32_t run;
    set_tag(find_start(block->start, &found, &run), shape, type);
}

static inline void release(void *start) {
    struct zone *zone = zone_at(zone_index(start));
    struct block block;
    uint32_t first;
    uint32_t *tag = find_start(start, &block, &first);
    struct page *run = &zone->pages[first];
    if (zone == zone_at(HEAP_MAIN_ZONE))
        newest.start = NULL;
    if (run->kind == RUN_LARGE) {
        zone_free_run(zone, first);
        return;
    }
    uint32_t *open = &zone->open_slabs[run->size_class];
    *tag = (uint32_t)run->slab.free_slot << SHAPE_BITS;
    run->slab.free_slot = (uint16_t)(tag - tags_of(zone, first) + 1);
    if (run->slab.used-- == classes[run->size_class].slots) {
        zone_link(zone, open, first);
    } else if (!run->slab.used && (run->next || run->previous)) {
        zone_unlink(zone, open, first);
        zone_free_run(zone, first);
    }
}

void heap_free(void *start) {
    unsigned index = zone_index(start);
    if (index != HEAP_MAIN_ZONE) {
        pthread_mutex_lock(&locks[index]);
        release(start);
        pthread_mutex_unlock(&locks[index]);
    } else if (context.main_thread) {
        release(start);
    } else {
        void *next = atomic_load(&frees_from_threads);
        do
            memcpy(start, &next, sizeof next);
        while (!atomic_compare_exchange_weak(&frees_from_threads, &next, start));
    }
}

static bool resize_in_place(void *start, size_t size, struct block *block) {
    unsigned index = zone_index(start);
    struct zone *zone = zone_at(index);
    uint32_t first;
    uint32_t *tag = find_start(start, block, &first);
    struct page *run = &zone->pages[first];
    if (index == HEAP_MAIN_ZONE && !context.main_thread)
        return false;
    if (run->kind == RUN_SLAB) {
        if (size > SMALL_LIMIT || class_of(size) != run->size_class)
            return false;
        uint32_t slack = classes[run->size_class].size - (uint32_t)size;
        *tag = (*tag & ~(uint32_t)(SLACK_MASK << SHAPE_BITS)) | slack << SHAPE_BITS;
        return true;
    }
    if (size <= SMALL_LIMIT || too_large(size) ||
        !zone_resize_run(zone, first, pages_for(run->offset + size)))
        return false;
    run->size = size;
    return true;
}

void *heap_resize(void *start, size_t size) {
    size += !size;
    struct block old;
    pthread_mutex_lock(&locks[zone_index(start)]);
    bool done = resize_in_place(start, size, &old);
    pthread_mutex_unlock(&locks[zone_index(start)]);
    if (done)
        return start;
    struct block moved = {.start = heap_allocate(size, HEAP_ALIGNMENT)};
    if (!moved.start)
        return NULL;
    memcpy(moved.start, start, size < old.size ? size : old.size);
    heap_set_type(&moved, old.shape, old.type);
    heap_free(start);
    return moved.start;
}

void heap_settle(void) {
    for (void *start = atomic_exchange(&frees_from_threads, NULL), *next; start; start = next) {
        memcpy(&next, start, sizeof next);
        release(start);
    }
}

void heap_settle_eagerly(bool eagerly) {
    eager_settling = eagerly;
}

static uint32_t top_of(unsigned index) {
    return zone_mapped_pages[index] ? zone_at(index)->top : 0;
}

void heap_each_block(void (*visit)(const struct block *block, void *argument), void *argument) {
    for (unsigned index = 0; index < HEAP_ZONES; index++) {
        struct zone *zone = zone_at(index);
        for (uint32_t first = 1; first <= top_of(index); first += zone->pages[first].count) {
            const struct page *run = &zone->pages[first];
            uint32_t slots = run->kind == RUN_SLAB ? run->slab.touched : run->kind == RUN_LARGE;
            struct block block;
            for (uint32_t slot = 0; slot < slots; slot++)
                if (describe(zone, first, slot, &block))
                    visit(&block, argument);
        }
    }
}

void heap_each_extent(void (*visit)(char *start, size_t size, void *argument), void *argument) {
    for (unsigned index = 0; index < HEAP_ZONES; index++) {
        struct zone *zone = zone_at(index);
        uint32_t top = top_of(index);
        if (!top)
            continue;
        visit((char *)zone, sizeof *zone + (top + 1) * sizeof(struct page), argument);
        for (uint32_t first = 1, end; first <= top; first = end) {
            end = first + zone->pages[first].count;
            if (zone->pages[first].kind == RUN_FREE)
                continue;
            while (end <= top && zone->pages[end].kind != RUN_FREE)
                end += zone->pages[end].count;
            visit(zone_page_address(zone, first), (size_t)(end - first) * PAGE_BYTES, argument);
        }
    }
}

static void add_to_digest(const struct block *block, void *argument) {
    uint64_t *digest = argument;
    if (zone_index(block->start) == HEAP_MAIN_ZONE)
        *digest = hash_mix(hash_mix(*digest, (uintptr_t)block->start), block->size);
}

uint64_t heap_layout_digest(void) {
    uint64_t digest = 0;
    heap_each_block(add_to_digest, &digest);
    return digest;
}

void heap_get_outline(struct heap_outline *outline) {
    for (unsigned index = 0; index < HEAP_ZONES; index++)
        outline->pages[index] = top_of(index);
}

bool heap_prepare_restore(const struct heap_outline *outline) {
    frees_from_threads = NULL;
    newest.start = NULL;
    for (unsigned index = 0; index < HEAP_ZONES; index++) {
        if (outline->pages[index] && !zone_map(zone_at(index), outline->pages[index]))
            return false;
        if (zone_mapped_pages[index])
            memset(zone_at(index), 0, sizeof(struct zone));
    }
    return true;
}

void heap_finish_restore(void) {
    for (unsigned index = 0; index < HEAP_ZONES; index++)
        if (zone_mapped_pages[index])
            zone_clear_unused(zone_at(index));
}
