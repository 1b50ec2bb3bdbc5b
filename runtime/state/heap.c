#include "state/heap.h"

#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "state/newest.h"
#include "state/rows.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

// Keeps a rare path from costing the common one a stack frame.
#define OUT_OF_LINE static __attribute__((noinline))

// Large blocks start at different cache lines, or arrays that are read together evict each other.
enum { CACHE_LINE = 64, COLOUR_STRIDE = 5 * CACHE_LINE };

// Only the main thread changes the main zone, so that zone needs no lock. Nor does the zone of
// traffic, since calls of MPI never overlap.
static pthread_mutex_t locks[HEAP_ZONES];
static void *_Atomic frees_from_threads;
static bool eager_settling;
static bool clears_in_set_up;
static _Atomic bool is_clearing;
static atomic_uint threads_seen;
static FAST_THREAD_LOCAL unsigned thread_zone;

struct newest heap_newest;

OUT_OF_LINE void *close_slab(struct zone *zone, uint32_t slab, void *last_block) {
    zone_unlink(zone, &zone->open_slabs[zone->pages[slab].size_class], slab);
    return last_block;
}

// The class has an open slab.
ALWAYS_INLINE void *take_slot(struct zone *zone, size_t size, unsigned size_class) {
    const struct size_class *class = &slab_classes[size_class];
    uint32_t slab = zone->open_slabs[size_class], slot;
    struct page *run = &zone->pages[slab];
    char *start = zone_page_address(zone, slab);
    uint32_t *tags = slab_tags(start, class);
    if (run->slab.free_slot) {
        slot = run->slab.free_slot - 1U;
        run->slab.free_slot = (uint16_t)(tags[slot] >> SHAPE_BITS);
    } else {
        slot = run->slab.touched++;
    }
    tags[slot] = BLOCK_UNTYPED | (uint32_t)(class->size - size) << SHAPE_BITS;
    start += (size_t)slot * class->size;
    if (zone == zone_at(HEAP_MAIN_ZONE))
        heap_newest = (struct newest){start, &tags[slot]};
    return ++run->slab.used == class->slots ? close_slab(zone, slab, start) : start;
}

static bool open_slab(struct zone *zone, unsigned size_class) {
    bool is_zero;
    uint32_t slab = zone_take_run(zone, SLAB_PAGES, RUN_SLAB, &is_zero);
    if (slab) {
        zone->pages[slab].size_class = (uint8_t)size_class;
        zone_link(zone, &zone->open_slabs[size_class], slab);
    }
    return slab;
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
    unsigned size_class = slab_class_of(size);
    while (slab_classes[size_class].size & (alignment - 1))
        size_class++;
    if (!zone->open_slabs[size_class] && !open_slab(zone, size_class))
        return NULL;
    return take_slot(zone, size, size_class);
}

// A team's threads go by their numbers, so that a replayed region gives each the same addresses.
static unsigned choose_thread_zone(void) {
    enum { THREAD_ZONES = HEAP_ZONES - HEAP_FIRST_THREAD_ZONE };
    return context_in_openmp()
               ? HEAP_FIRST_THREAD_ZONE + (unsigned)omp_get_thread_num() % THREAD_ZONES
               : HEAP_ZONES - 1 - threads_seen++ % THREAD_ZONES;
}

static void *or_no_memory(void *start) {
    if (!start)
        errno = ENOMEM;
    return start;
}

static inline void *allocate(size_t size, size_t alignment, bool *is_zero) {
    if (context.main_thread && !context_in_openmp()) {
        if (eager_settling && atomic_load_explicit(&frees_from_threads, memory_order_relaxed))
            heap_settle();
        return or_no_memory(allocate_in(HEAP_MAIN_ZONE, size, alignment, is_zero));
    }
    if (!thread_zone)
        thread_zone = choose_thread_zone();
    pthread_mutex_lock(&locks[thread_zone]);
    void *start = allocate_in(thread_zone, size, alignment, is_zero);
    pthread_mutex_unlock(&locks[thread_zone]);
    return or_no_memory(start);
}

ALWAYS_INLINE bool has_open_slab(size_t size, size_t alignment) {
    return size - 1 < SMALL_LIMIT && alignment <= HEAP_ALIGNMENT && context.main_thread &&
           zone_mapped_pages[HEAP_MAIN_ZONE] &&
           zone_at(HEAP_MAIN_ZONE)->open_slabs[slab_class_of(size)];
}

OUT_OF_LINE void *allocate_any(size_t size, size_t alignment) {
    bool is_zero;
    return allocate(size, alignment, &is_zero);
}

ALWAYS_INLINE void *allocate_outside_openmp(size_t size, size_t alignment) {
    if (atomic_load_explicit(&frees_from_threads, memory_order_relaxed) ||
        !has_open_slab(size, alignment))
        return allocate_any(size, alignment);
    return take_slot(zone_at(HEAP_MAIN_ZONE), size, slab_class_of(size));
}

OUT_OF_LINE void *allocate_after_asking_openmp(size_t size, size_t alignment) {
    return context_in_openmp() ? allocate_any(size, alignment)
                               : allocate_outside_openmp(size, alignment);
}

static void *clear(char *start, size_t size, bool is_zero) {
    if (!start || is_zero)
        return start;
    if (pages_for(size) < RELEASE_PAGES)
        return memset(start, 0, size);
    struct zone *zone = zone_at(zone_index(start));
    uint32_t run = zone_find_run(zone, start);
    zone_clear_pages(zone, run, zone->pages[run].count);
    return start;
}

OUT_OF_LINE void *allocate_cleared(size_t size, size_t alignment) {
    bool is_zero = false;
    char *start = allocate(size, alignment, &is_zero);
    return clear(start, size, is_zero);
}

void *heap_allocate(size_t size, size_t alignment) {
    if (__builtin_expect(atomic_load_explicit(&is_clearing, memory_order_relaxed), 0))
        return allocate_cleared(size, alignment);
    return context_has_openmp() ? allocate_after_asking_openmp(size, alignment)
                                : allocate_outside_openmp(size, alignment);
}

void *heap_allocate_zeroed(size_t size) {
    return allocate_cleared(size, HEAP_ALIGNMENT);
}

static void lock_zone(unsigned index) {
    if (index != HEAP_TRAFFIC_ZONE)
        pthread_mutex_lock(&locks[index]);
}

static void unlock_zone(unsigned index) {
    if (index != HEAP_TRAFFIC_ZONE)
        pthread_mutex_unlock(&locks[index]);
}

void *heap_allocate_for_runtime(unsigned zone, size_t size, size_t pointer_bytes) {
    bool is_zero;
    lock_zone(zone);
    struct block block = {.start = allocate_in(zone, size, HEAP_ALIGNMENT, &is_zero)};
    unlock_zone(zone);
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

// Returns the tag of the live block whose slot holds `address`, or null.
ALWAYS_INLINE uint32_t *find(const volatile void *address, struct block *block, uint32_t *first) {
    struct zone *zone = zone_at(zone_index(address));
    *first = zone_find_run(zone, address);
    if (!*first)
        return NULL;
    struct row row = row_of(zone, *first);
    uint32_t slot = row_slot_of(&row, address);
    if (slot >= row.slots)
        return NULL;
    *block = row_block(&row, slot);
    return block->shape ? &row.tags[slot] : NULL;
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

void heap_set_type(const struct block *block, enum block_shape shape, unsigned type) {
    struct block found;
    uint32_t run;
    tag_set_type(find_start(block->start, &found, &run), shape, type);
}

ALWAYS_INLINE void give_slot_back(struct page *run, uint32_t *tag, uint32_t slot) {
    *tag = (uint32_t)run->slab.free_slot << SHAPE_BITS;
    run->slab.free_slot = (uint16_t)(slot + 1);
    run->slab.used--;
}

ALWAYS_INLINE bool is_full(const struct page *run) {
    return run->slab.used == slab_classes[run->size_class].slots;
}

// The only open slab of a class stays, so that a block that comes and goes makes no new ones.
ALWAYS_INLINE bool goes_with_next_free(const struct page *run) {
    return run->slab.used == 1 && (run->next || run->previous);
}

static void release(void *start) {
    struct zone *zone = zone_at(zone_index(start));
    struct block block;
    uint32_t first;
    uint32_t *tag = find_start(start, &block, &first);
    struct page *run = &zone->pages[first];
    if (zone == zone_at(HEAP_MAIN_ZONE))
        heap_newest.start = NULL;
    if (run->kind == RUN_LARGE) {
        zone_free_run(zone, first);
        return;
    }
    uint32_t *open = &zone->open_slabs[run->size_class];
    bool opens = is_full(run), goes = goes_with_next_free(run);
    give_slot_back(run, tag, (uint32_t)(tag - row_of(zone, first).tags));
    if (opens) {
        zone_link(zone, open, first);
    } else if (goes) {
        zone_unlink(zone, open, first);
        zone_free_run(zone, first);
    }
}

// Returns false, having done nothing, unless it is a live block of the zone whose slab stays open.
ALWAYS_INLINE bool release_in_open_slab(struct zone *zone, void *start) {
    uintptr_t page = zone_page_of(zone, start);
    if (page >= zone_mapped_pages[zone_index(zone)] || page > zone->top)
        return false;
    // Unlike zone_find_run this needs no test of the run's length, since a slot must match.
    uint32_t first = zone->pages[page].first;
    struct page *run = &zone->pages[first];
    if (run->kind != RUN_SLAB || run->first != first)
        return false;
    struct row row = row_of(zone, first);
    uint32_t slot = row_slot_of(&row, start);
    if (slot >= row.slots || is_full(run) || goes_with_next_free(run))
        return false;
    struct block block = row_block(&row, slot);
    if (!block.shape || block.start != start)
        return false;
    give_slot_back(run, &row.tags[slot], slot);
    return true;
}

OUT_OF_LINE void free_any(void *start) {
    unsigned index = zone_index(start);
    if (index != HEAP_MAIN_ZONE) {
        lock_zone(index);
        release(start);
        unlock_zone(index);
    } else if (context.main_thread) {
        release(start);
    } else {
        void *next = atomic_load(&frees_from_threads);
        do
            memcpy(start, &next, sizeof next);
        while (!atomic_compare_exchange_weak(&frees_from_threads, &next, start));
    }
}

void heap_free(void *start) {
    if (!context.main_thread || !release_in_open_slab(zone_at(HEAP_MAIN_ZONE), start))
        free_any(start);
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
        if (size > SMALL_LIMIT || slab_class_of(size) != run->size_class)
            return false;
        uint32_t slack = slab_classes[run->size_class].size - (uint32_t)size;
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

void heap_clear_in_set_up(void) {
    clears_in_set_up = is_clearing = true;
}

void heap_settle_eagerly(bool eagerly) {
    atomic_store_explicit(&is_clearing, clears_in_set_up && !eagerly, memory_order_relaxed);
    eager_settling = eagerly;
}

void heap_each_block(void (*visit)(const struct block *block, void *argument), void *argument) {
    for (struct row_cursor at = {0}; rows_next(&at);) {
        for (uint32_t slot = 0; slot < at.row.slots; slot++) {
            struct block block = row_block(&at.row, slot);
            if (block.shape)
                visit(&block, argument);
        }
    }
}

// An empty zone still counts its large blocks, which decides where the next one starts.
static uint32_t pages_to_keep(unsigned index) {
    uint32_t top = zone_top(index);
    return top ? top : zone_mapped_pages[index] && zone_at(index)->large_blocks;
}

void heap_each_extent(void (*visit)(char *start, size_t size, void *argument), void *argument) {
    for (unsigned index = 0; index < HEAP_ZONES; index++) {
        struct zone *zone = zone_at(index);
        uint32_t top = zone_top(index);
        if (!pages_to_keep(index))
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
        outline->pages[index] = pages_to_keep(index);
}

bool heap_prepare_restore(const struct heap_outline *outline) {
    frees_from_threads = NULL;
    heap_newest.start = NULL;
    for (unsigned index = 0; index < HEAP_ZONES; index++) {
        if (outline->pages[index] && !zone_map(zone_at(index), outline->pages[index]))
            return false;
        if (zone_mapped_pages[index])
            memset(zone_at(index), 0, sizeof(struct zone));
    }
    return true;
}

void heap_clear_unused(void) {
    for (unsigned index = 0; index < HEAP_ZONES; index++) {
        lock_zone(index);
        if (zone_mapped_pages[index])
            zone_clear_unused(zone_at(index));
        unlock_zone(index);
    }
}
