#include "state/location.h"

#include "base/report.h"
#include "state/anonymous.h"
#include "state/areas.h"
#include "state/devices/objects.h"
#include "state/providers.h"
#include "state/ranges.h"
#include "state/thread_locals.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

static struct range stack;
static struct buffer thread_frames; // struct range
// Each argument as the program got it, then argv itself.
static struct buffer arguments;
static uint32_t expected_arguments;

void location_start(char *main_frame, int argc, char **argv) {
    const rlim_t largest = (rlim_t)64 << 30;
    struct rlimit limit = {.rlim_cur = largest};
    getrlimit(RLIMIT_STACK, &limit);
    size_t size = limit.rlim_cur < largest ? limit.rlim_cur : largest;
    stack = (struct range){(char *)((uintptr_t)main_frame - size), size};
    arguments.size = 0;
    for (int i = 0; i < argc; i++)
        BUFFER_PUSH(&arguments, struct range, argv[i], strlen(argv[i]) + 1);
    BUFFER_PUSH(&arguments, struct range, (char *)argv, ((size_t)argc + 1) * sizeof *argv);
}

char *location_main_frame(void) {
    return stack.start + stack.size;
}

struct range location_environment(void) {
    char *start = location_main_frame(), *last = (char *)getauxval(AT_EXECFN);
    return (struct range){start, start && last > start ? (size_t)(last - start) : 0};
}

uint32_t location_argument_count(void) {
    return (uint32_t)BUFFER_COUNT(&arguments, struct range);
}

void location_expect_arguments(uint32_t count) {
    expected_arguments = count;
}

void location_add_thread(struct range frames) {
    buffer_append(&thread_frames, &frames, sizeof frames);
    ranges_normalize(&thread_frames);
}

void location_forget_threads(void) {
    thread_frames.size = 0;
}

const struct buffer *location_thread_frames(void) {
    return &thread_frames;
}

static bool in_thread_frames(const volatile void *address) {
    return ranges_hold(&thread_frames, (const void *)address);
}

bool location_on_stack(const volatile void *address) {
    return range_holds(stack, address) || in_thread_frames(address);
}

// The frames of the runtime lie below the program's.
bool location_in_live_frame(const void *address) {
    return in_thread_frames(address) ||
           (range_holds(stack, address) && address > __builtin_frame_address(0));
}

bool location_is_repeatable(struct location slot) {
    return slot.kind != LOCATION_HEAP || !heap_contains((void *)slot.offset) ||
           (uintptr_t)slot.offset < HEAP_BASE + HEAP_TRAFFIC_ZONE * HEAP_ZONE_SPAN;
}

static struct location from(enum location_kind kind, size_t key, const void *start,
                            const void *address) {
    return (struct location){kind, (uint32_t)key, (int64_t)((uintptr_t)address - (uintptr_t)start)};
}

struct location location_in_module(const void *address) {
    const struct module *module = module_among_known(address);
    if (!module && address) // one past the last variable
        module = module_among_known((const char *)address - 1);
    if (!module)
        return (struct location){0};
    return from(LOCATION_MODULE, module->identity, module->image.start, address);
}

char *location_module_address(struct location location) {
    if (location.kind == LOCATION_NOWHERE)
        return NULL;
    const struct module *module = module_by_identity(location.key);
    if (!module)
        report_fatal("the checkpoint points into a library that set-up does not load; load every "
                     "library before the loop");
    if (module->is_other_build)
        report_fatal("%s has changed since the checkpoint, and a library that set-up loads by "
                     "itself must stay the same; put the old one back, or start over with --fresh",
                     module->name);
    return module->image.start + location.offset;
}

static struct location in_ranges(enum location_kind kind, const struct buffer *ranges,
                                 const void *address) {
    struct location found = {0};
    BUFFER_EACH(ranges, const struct range, range) {
        size_t index = (size_t)(range - BUFFER_AT(ranges, struct range, 0));
        if (range_holds(*range, address))
            return from(kind, index, range->start, address);
        if (address == range->start + range->size)
            found = from(kind, index, range->start, address);
    }
    return found;
}

// Of the roots on the stack, the nearest within `reach` bytes.
static struct location nearest_root(const struct buffer *roots, const char *address, size_t reach) {
    struct location found = {0};
    BUFFER_EACH(roots, const struct root, root) {
        struct range range = root->range;
        if (!location_on_stack(range.start))
            continue;
        size_t distance = range_holds(range, address) ? 0
                          : address < range.start
                              ? (size_t)(range.start - address)
                              : (size_t)(address - range.start) - range.size + 1;
        if (distance > reach)
            continue;
        found = from(LOCATION_ROOT, (size_t)(root - BUFFER_AT(roots, struct root, 0)), range.start,
                     address);
        if (!distance)
            break;
        reach = distance - 1;
    }
    return found;
}

struct location location_near_root(const struct landmarks *landmarks, const void *address) {
    return nearest_root(landmarks->roots, address, SIZE_MAX);
}

struct location location_of(const struct landmarks *landmarks, const void *address) {
    if (heap_contains(address) || area_is_of_mappings(address) || area_is_of_devices(address))
        return from(LOCATION_HEAP, 0, NULL, address);
    // LLVM's device on the host keeps its variables in a library.
    struct location location = device_objects_locate(address);
    if (!location.kind)
        location = location_in_module(address);
    // A thread's variables lie at the top of its stack.
    if (!location.kind)
        location = thread_locals_location_of(address);
    if (!location.kind && location_on_stack(address))
        location = nearest_root(landmarks->roots, address, 1);
    if (!location.kind)
        location = in_ranges(LOCATION_KEPT, landmarks->kept, address);
    if (!location.kind)
        location = in_ranges(LOCATION_ARGUMENT, &arguments, address);
    if (!location.kind)
        location = providers_locate(address);
    if (!location.kind && anonymous_contains(address))
        location = from(LOCATION_HEAP, 0, NULL, address);
    return location;
}

static const void *item(const struct buffer *items, size_t size, size_t index) {
    if (index >= items->size / size)
        report_fatal("the checkpoint has variables that this process lacks; set-up must do the "
                     "same each time that it runs");
    return items->data + index * size;
}

static char *argument_address(struct location location) {
    static char dropped[1];
    uint32_t vector = location_argument_count() - 1;
    if (location.key + 1 == expected_arguments)
        location.key = vector;
    else if (expected_arguments && location.key >= vector)
        return dropped;
    const struct range *range = item(&arguments, sizeof *range, location.key);
    return range->start + location.offset;
}

char *location_address(const struct landmarks *landmarks, struct location location) {
    const struct range *range;
    switch ((enum location_kind)location.kind) {
    case LOCATION_HEAP:
        return (char *)location.offset;
    case LOCATION_FILE:
    case LOCATION_MAPPING:
        return providers_address_of(location);
    case LOCATION_DEVICE:
        return device_objects_address_of(location);
    case LOCATION_THREAD_LOCAL:
        return thread_locals_address(location);
    case LOCATION_ROOT:
        range = &((const struct root *)item(landmarks->roots, sizeof(struct root), location.key))
                     ->range;
        break;
    case LOCATION_KEPT:
        range = item(landmarks->kept, sizeof *range, location.key);
        break;
    case LOCATION_ARGUMENT:
        return argument_address(location);
    default:
        return location_module_address(location);
    }
    return range->start + location.offset;
}
