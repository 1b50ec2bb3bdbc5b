#include "offload/regions.h"

#include <stdlib.h>

// The pointers and the numbers of an object. Its subject is the item's start.
enum { BASE, MAPPER };
enum { POSITION, TYPE, DEPTH, OFFSET };

struct item {
    int device, depth;
    void *base, *start, *mapper;
    int64_t size, type;
};

static __thread struct item *items;
static __thread size_t item_count;
static __thread int depth;
static __thread bool is_opening;

EXPORT int resil_offload_open_v1(void) {
    is_opening = true;
    return ++depth;
}

EXPORT void resil_offload_opened_v1(void) {
    is_opening = false;
}

bool regions_hold_back(int device, struct items given, void **mappers) {
    for (int i = 0; is_opening && i < given.count; i++)
        *APPEND(items, item_count) = (struct item){device,
                                                   depth,
                                                   given.bases[i],
                                                   given.starts[i],
                                                   mappers ? mappers[i] : NULL,
                                                   given.sizes[i],
                                                   given.types[i]};
    return is_opening;
}

static void end_region(const struct item *first, int count) {
    void *bases[count], *starts[count], *mappers[count];
    int64_t sizes[count], types[count];
    for (int i = 0; i < count; i++) {
        bases[i] = first[i].base;
        starts[i] = first[i].start;
        mappers[i] = first[i].mapper;
        sizes[i] = first[i].size;
        types[i] = first[i].type;
    }
    IN_LIBRARY;
    REAL(__tgt_target_data_end_mapper)(NULL, first->device, count, bases, starts, sizes, types,
                                       NULL, mappers);
}

EXPORT void resil_offload_close_v1(const int *opened) {
    size_t end = item_count;
    while (item_count && items[item_count - 1].depth >= *opened)
        item_count--;
    depth = *opened - 1;
    is_opening = false;
    if (item_count < end)
        end_region(items + item_count, (int)(end - item_count));
}

// Unless it is a pointer's own address, the base may lie outside any object.
void regions_survey(void) {
    for (size_t i = 0; i < item_count; i++) {
        struct item item = items[i];
        services->put(&(struct device_object){
            .subject = item.start,
            .pointers = {item.type & MAP_POINTER_AND_OBJECT ? item.base : NULL, item.mapper},
            .size = (uint64_t)item.size,
            .numbers = {(int64_t)i, item.type, item.depth,
                        (intptr_t)item.start - (intptr_t)item.base},
            .key = DEVICE_SURVEYED,
            .device = (int16_t)item.device,
            .role = DEVICE_SETTING,
            .kind = REGION_ITEM});
    }
}

void regions_destroy(const struct device_object *object) {
    item_count = (size_t)object->numbers[POSITION];
}

void regions_restore(const struct device_object *object) {
    void *base = (void *)object->pointers[BASE], *start = (void *)object->subject;
    item_count = (size_t)object->numbers[POSITION];
    *APPEND(items, item_count) =
        (struct item){object->device,
                      (int)object->numbers[DEPTH],
                      base ? base : (void *)((intptr_t)start - object->numbers[OFFSET]),
                      start,
                      (void *)object->pointers[MAPPER],
                      (int64_t)object->size,
                      object->numbers[TYPE]};
}
