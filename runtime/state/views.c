#include "state/views.h"

#include "base/map.h"
#include "base/report.h"
#include "state/zone.h"

// For each place in a page where a block can start, the number of its view, from 1.
struct page_of_views {
    uint32_t numbers[PAGE_BYTES / HEAP_ALIGNMENT];
};

static struct buffer views, pages;
static struct map page_indices = MAP_OF(size_t);
static uintptr_t last_page;
static size_t last_index;

void views_forget(void) {
    views.size = pages.size = last_page = 0;
    map_release(&page_indices);
}

static uint32_t *number_of(const void *block, bool adds) {
    uintptr_t page = (uintptr_t)block / PAGE_BYTES;
    if (page != last_page) {
        bool is_new = false;
        size_t *index =
            adds ? map_insert(&page_indices, page, &is_new) : map_find(&page_indices, page);
        if (!index)
            return NULL;
        if (is_new) {
            *index = BUFFER_COUNT(&pages, struct page_of_views);
            BUFFER_PUSH(&pages, struct page_of_views, {0});
        }
        last_page = page;
        last_index = *index;
    }
    return &BUFFER_AT(&pages, struct page_of_views, last_index)
                ->numbers[(uintptr_t)block % PAGE_BYTES / HEAP_ALIGNMENT];
}

struct view *views_find(const void *block) {
    const uint32_t *number = number_of(block, false);
    return number && *number ? BUFFER_AT(&views, struct view, *number - 1) : NULL;
}

struct view *views_find_or_add(const void *block) {
    uint32_t *number = number_of(block, true);
    if (!*number) {
        if (BUFFER_COUNT(&views, struct view) == UINT32_MAX)
            report_fatal(
                "a rank has over 4 billion blocks of no known type, which is Resil's limit");
        BUFFER_PUSH(&views, struct view, 0);
        *number = (uint32_t)BUFFER_COUNT(&views, struct view);
    }
    return BUFFER_AT(&views, struct view, *number - 1);
}
