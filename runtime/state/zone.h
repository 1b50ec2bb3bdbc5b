// One zone of the heap as runs of pages. heap.c cuts blocks from the runs.
#ifndef RESIL_STATE_ZONE_H
#define RESIL_STATE_ZONE_H

#include "state/heap.h"

// For the steps that are taken for each of millions of blocks.
#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { PAGE_BYTES = 4096, ZONE_PAGE_LIMIT = 240 << 20, RUN_BINS = 32, SIZE_CLASSES = 32 };

// A run this long goes back to the system when it is freed, as with glibc.
enum { RELEASE_PAGES = (32 << 20) / PAGE_BYTES };

enum run_kind { RUN_FREE, RUN_SLAB, RUN_LARGE };

// Pages count from 1, and 0 stands for none. All but `first` is valid in a run's first page only.
struct page {
    uint32_t first; // set in every page of a used run, and in both ends of a free one
    uint32_t count;
    uint32_t next;
    uint32_t previous;
    uint8_t kind;
    uint8_t size_class;
    uint16_t offset; // of a large block in its run
    uint32_t tag;    // of a large block
    union {
        uint64_t size; // of a large block
        struct {
            uint16_t used;
            uint16_t touched;   // slots from here on have never been handed out
            uint16_t free_slot; // plus 1
        } slab;
    };
};

struct zone {
    uint32_t top; // the last page in use
    uint32_t large_blocks;
    uint32_t free_runs[RUN_BINS];
    uint32_t open_slabs[SIZE_CLASSES];
    struct page pages[];
};

#define ZONE_DATA_OFFSET ((uintptr_t)1 << 33)

static inline struct zone *zone_at(unsigned index) {
    return (struct zone *)(HEAP_BASE + index * HEAP_ZONE_SPAN);
}

static inline unsigned zone_index(const volatile void *address) {
    return (unsigned)(((uintptr_t)address - HEAP_BASE) / HEAP_ZONE_SPAN);
}

static inline char *zone_page_address(const struct zone *zone, uint32_t page) {
    return (char *)((uintptr_t)zone + ZONE_DATA_OFFSET + (uintptr_t)page * PAGE_BYTES);
}

// Past any zone's top if `address` lies before the pages.
static inline uintptr_t zone_page_of(const struct zone *zone, const volatile void *address) {
    return ((uintptr_t)address - (uintptr_t)zone_page_address(zone, 0)) / PAGE_BYTES;
}

// How many pages of each zone this process has mapped; 0 if not even the header is.
extern uint32_t zone_mapped_pages[HEAP_ZONES];

static inline uint32_t zone_top(unsigned index) {
    return zone_mapped_pages[index] ? zone_at(index)->top : 0;
}

// Makes the header and the pages up to `top` usable.
bool zone_map(struct zone *zone, uint32_t top);

// The first page of the used run that holds `address`, or 0.
static inline uint32_t zone_find_run(const struct zone *zone, const volatile void *address) {
    uintptr_t page = zone_page_of(zone, address);
    if (page >= zone_mapped_pages[zone_index(zone)] || page > zone->top)
        return 0;
    // Inside a free run, `first` is whatever an earlier use left there.
    uint32_t first = zone->pages[page].first;
    const struct page *run = &zone->pages[first];
    return run->first == first && run->kind != RUN_FREE && page - first < run->count ? first : 0;
}

// Returns the first page, or 0. `is_zero` tells whether the memory has never been written.
uint32_t zone_take_run(struct zone *zone, uint32_t count, enum run_kind kind, bool *is_zero);
void zone_free_run(struct zone *zone, uint32_t first);
// Grows or shrinks a run where it lies, if there is room.
bool zone_resize_run(struct zone *zone, uint32_t first, uint32_t count);
// Keeps the first `count` pages as the run, and returns the rest as a used run of its own.
uint32_t zone_split_run(struct zone *zone, uint32_t first, uint32_t count);

void zone_link(struct zone *zone, uint32_t *list, uint32_t run);
void zone_unlink(struct zone *zone, uint32_t *list, uint32_t run);

// Zeroes whole pages by giving them back to the system.
void zone_clear_pages(struct zone *zone, uint32_t first, uint32_t count);
// Clears all that is not in use, so that no other state shows through.
void zone_clear_unused(struct zone *zone);

#endif
