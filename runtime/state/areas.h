// What else, besides the heap, lies at the same address in every process.
#ifndef RESIL_STATE_AREAS_H
#define RESIL_STATE_AREAS_H

#include "state/heap.h"

#define AREA_OF_ARGUMENTS (HEAP_BASE + HEAP_ZONES * HEAP_ZONE_SPAN)
#define AREA_OF_SLOTS (AREA_OF_ARGUMENTS + HEAP_ZONE_SPAN / 2)
#define AREA_OF_STACKS (AREA_OF_ARGUMENTS + HEAP_ZONE_SPAN)
#define AREA_OF_MAPPINGS (AREA_OF_STACKS + 4 * HEAP_ZONE_SPAN)
#define AREA_OF_DEVICES (AREA_OF_MAPPINGS + 24 * HEAP_ZONE_SPAN)
#define AREAS_END (AREA_OF_DEVICES + HEAP_ZONE_SPAN)

static inline bool area_holds(uintptr_t start, uintptr_t end, const volatile void *address) {
    return (uintptr_t)address - start < end - start;
}

static inline bool area_is_of_stacks(const volatile void *address) {
    return area_holds(AREA_OF_STACKS, AREA_OF_MAPPINGS, address);
}

static inline bool area_is_of_mappings(const volatile void *address) {
    return area_holds(AREA_OF_MAPPINGS, AREA_OF_DEVICES, address);
}

static inline bool area_is_of_devices(const volatile void *address) {
    return area_holds(AREA_OF_DEVICES, AREAS_END, address);
}

#endif
