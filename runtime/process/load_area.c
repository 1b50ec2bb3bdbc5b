#include "process/load_area.h"

#include "base/buffer.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define DEPTH ((size_t)4 << 30)

// Under `ulimit -v`, the addresses count as memory.
enum { SHARE_OF_LIMIT = 32 };

static struct range area;
static char *highest;
static struct buffer fillings; // struct range

void load_area_close(void) {
    size_t page = (size_t)getpagesize();
    for (size_t size = DEPTH; area.size && size >= page;) {
        char *gap = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (gap != MAP_FAILED && gap >= area.start && gap < highest) {
            BUFFER_PUSH(&fillings, struct range, gap, size);
            continue;
        }
        if (gap != MAP_FAILED)
            munmap(gap, size);
        size /= 2;
    }
}

// The vDSO may lie near the stack, and the executable far below.
void load_area_start(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    size_t depth =
        limit.rlim_cur / SHARE_OF_LIMIT < DEPTH ? limit.rlim_cur / SHARE_OF_LIMIT : DEPTH;
    char *lowest = (char *)UINTPTR_MAX;
    for (size_t i = 1; i < module_count(); i++) {
        char *start = module_at(i)->image.start;
        lowest = start < lowest ? start : lowest;
        highest = start > highest ? start : highest;
    }
    area = (struct range){lowest - depth, depth};
    load_area_close();
}

bool load_area_holds(const struct module *module) {
    return range_holds(area, module->image.start);
}

char *load_area_top(void) {
    char *top = area.start + area.size;
    for (size_t i = 0; i < module_count(); i++) {
        const struct module *module = module_at(i);
        if (module->loaded && !module->is_dormant && load_area_holds(module) &&
            module->image.start < top)
            top = module->image.start;
    }
    return top;
}

void load_area_open(const char *top) {
    size_t kept = 0;
    BUFFER_EACH(&fillings, const struct range, each) {
        struct range filling = *each;
        size_t below = filling.start < top ? (size_t)(top - filling.start) : 0;
        below = below < filling.size ? below : filling.size;
        if (below)
            munmap(filling.start, below);
        if (below < filling.size)
            *BUFFER_AT(&fillings, struct range, kept++) =
                (struct range){filling.start + below, filling.size - below};
    }
    fillings.size = kept * sizeof(struct range);
}
