#include "state/zone.h"

#include "base/context.h"
#include "base/spill.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// One step maps 8 MB of data and 64 KB of the page table, whole pages on any system.
enum { MAP_STEP = 2048, TABLE_SLACK = 65536, FIT_TRIES = 16 };

uint32_t zone_mapped_pages[HEAP_ZONES];
// The last page that this process may have written.
static uint32_t high_water[HEAP_ZONES];

static bool map_at(char *start, size_t size) {
    IN_RUNTIME;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    void *mapped = mmap(start, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (mapped != MAP_FAILED && mapped != start) // an old kernel takes the address as a hint
        munmap(mapped, size);
    return mapped == start;
}

static size_t table_bytes(uint32_t pages) {
    return pages ? pages * sizeof(struct page) + TABLE_SLACK : 0;
}

bool zone_map(struct zone *zone, uint32_t top) {
    uint32_t *mapped = &zone_mapped_pages[zone_index(zone)];
    if (top < *mapped)
        return true;
    uint32_t wanted = (top / MAP_STEP + 1) * MAP_STEP;
    char *data = zone_page_address(zone, *mapped);
    size_t data_bytes = (size_t)(wanted - *mapped) * PAGE_BYTES;
    if (!map_at(data, data_bytes))
        return false;
    if (!map_at((char *)zone + table_bytes(*mapped), table_bytes(wanted) - table_bytes(*mapped))) {
        IN_RUNTIME;
        munmap(data, data_bytes);
        return false;
    }
    *mapped = wanted;
    return true;
}

void zone_link(struct zone *zone, uint32_t *list, uint32_t run) {
    zone->pages[run].previous = 0;
    zone->pages[run].next = *list;
    if (*list)
        zone->pages[*list].previous = run;
    *list = run;
}

void zone_unlink(struct zone *zone, uint32_t *list, uint32_t run) {
    const struct page *page = &zone->pages[run];
    *(page->previous ? &zone->pages[page->previous].next : list) = page->next;
    if (page->next)
        zone->pages[page->next].previous = page->previous;
}

static unsigned bin_of(uint32_t count) {
    return 31 - (unsigned)__builtin_clz(count);
}

static void unlink_free_run(struct zone *zone, uint32_t first) {
    zone_unlink(zone, &zone->free_runs[bin_of(zone->pages[first].count)], first);
}

static void add_free_run(struct zone *zone, uint32_t first, uint32_t count) {
    zone->pages[first] = (struct page){.first = first, .count = count, .kind = RUN_FREE};
    zone->pages[first + count - 1].first = first;
    zone_link(zone, &zone->free_runs[bin_of(count)], first);
}

// Takes `count` pages off the front of a free run.
static void consume_free_run(struct zone *zone, uint32_t first, uint32_t count) {
    uint32_t rest = zone->pages[first].count - count;
    unlink_free_run(zone, first);
    if (rest)
        add_free_run(zone, first + count, rest);
}

static uint32_t find_free_run(const struct zone *zone, uint32_t count) {
    for (unsigned bin = bin_of(count); bin < RUN_BINS; bin++) {
        uint32_t run = zone->free_runs[bin];
        for (int tries = 0; run && tries < FIT_TRIES; run = zone->pages[run].next, tries++)
            if (zone->pages[run].count >= count)
                return run;
    }
    return 0;
}

static bool raise_top(struct zone *zone, uint32_t count) {
    if (count > ZONE_PAGE_LIMIT - zone->top || !zone_map(zone, zone->top + count))
        return false;
    zone->top += count;
    uint32_t *high = &high_water[zone_index(zone)];
    if (zone->top > *high)
        *high = zone->top;
    return true;
}

static void claim_pages(struct zone *zone, uint32_t first, uint32_t from, uint32_t to) {
    for (uint32_t page = from; page < to; page++)
        zone->pages[page].first = first;
}

uint32_t zone_take_run(struct zone *zone, uint32_t count, enum run_kind kind, bool *is_zero) {
    uint32_t first = find_free_run(zone, count);
    *is_zero = !first && zone->top >= high_water[zone_index(zone)];
    if (first) {
        consume_free_run(zone, first, count);
    } else {
        first = zone->top + 1;
        if (!raise_top(zone, count))
            return 0;
    }
    spill_note_growth((ptrdiff_t)count * PAGE_BYTES);
    zone->pages[first] = (struct page){.count = count, .kind = kind};
    claim_pages(zone, first, first, first + count);
    return first;
}

void zone_free_run(struct zone *zone, uint32_t first) {
    uint32_t count = zone->pages[first].count;
    zone->pages[first].kind = RUN_FREE;
    spill_note_growth(-(ptrdiff_t)count * PAGE_BYTES);
    if (count >= RELEASE_PAGES)
        zone_clear_pages(zone, first, count);
    uint32_t after = first + count;
    if (after <= zone->top && zone->pages[after].kind == RUN_FREE) {
        unlink_free_run(zone, after);
        count += zone->pages[after].count;
    }
    uint32_t before = first > 1 ? zone->pages[first - 1].first : 0;
    if (before && zone->pages[before].kind == RUN_FREE) {
        unlink_free_run(zone, before);
        count += first - before;
        first = before;
    }
    if (first + count > zone->top)
        zone->top = first - 1;
    else
        add_free_run(zone, first, count);
}

uint32_t zone_split_run(struct zone *zone, uint32_t first, uint32_t count) {
    struct page *run = &zone->pages[first];
    uint32_t rest = first + count;
    uint32_t end = first + run->count;
    zone->pages[rest] = (struct page){.count = end - rest, .kind = run->kind};
    claim_pages(zone, rest, rest, end);
    run->count = count;
    return rest;
}

bool zone_resize_run(struct zone *zone, uint32_t first, uint32_t count) {
    struct page *run = &zone->pages[first];
    if (count <= run->count) {
        if (count < run->count)
            zone_free_run(zone, zone_split_run(zone, first, count));
        return true;
    }
    uint32_t after = first + run->count;
    uint32_t more = count - run->count;
    if (after > zone->top) {
        if (!raise_top(zone, more))
            return false;
    } else if (zone->pages[after].kind == RUN_FREE && zone->pages[after].count >= more) {
        consume_free_run(zone, after, more);
    } else {
        return false;
    }
    spill_note_growth((ptrdiff_t)more * PAGE_BYTES);
    claim_pages(zone, first, after, after + more);
    run->count = count;
    return true;
}

void zone_clear_pages(struct zone *zone, uint32_t first, uint32_t count) {
    // The system's pages may be larger than ours; the ragged ends are cleared by hand.
    uintptr_t mask = (uintptr_t)sysconf(_SC_PAGESIZE) - 1;
    char *start = zone_page_address(zone, first);
    char *end = zone_page_address(zone, first + count);
    char *inner_start = (char *)(((uintptr_t)start + mask) & ~mask);
    char *inner_end = (char *)((uintptr_t)end & ~mask);
    if (inner_start >= inner_end ||
        madvise(inner_start, (size_t)(inner_end - inner_start), MADV_DONTNEED) != 0)
        inner_start = inner_end = end;
    memset(start, 0, (size_t)(inner_start - start));
    memset(inner_end, 0, (size_t)(end - inner_end));
}

void zone_clear_unused(struct zone *zone) {
    for (uint32_t run = 1; run <= zone->top; run += zone->pages[run].count)
        if (zone->pages[run].kind == RUN_FREE)
            zone_clear_pages(zone, run, zone->pages[run].count);
    uint32_t *high = &high_water[zone_index(zone)];
    if (*high > zone->top)
        zone_clear_pages(zone, zone->top + 1, *high - zone->top);
    *high = zone->top;
}
