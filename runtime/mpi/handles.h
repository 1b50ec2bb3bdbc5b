// The handle that the program gets for an object in the saved heap, and back. It follows from the
// address alone, so it is the same in every process and needs no table.
#ifndef RESIL_MPI_HANDLES_H
#define RESIL_MPI_HANDLES_H

#include "base/report.h"
#include "mpi_wrappers.h"
#include "state/heap.h"
#include "state/zone.h"

#include <mpi.h>

#ifdef OPEN_MPI

#define HANDLES_ARE_POINTERS 1

// A struct in the saved heap has its handles between its pointers and its numbers. This names the
// member at which a restore stops relocating.
#define FIRST_NUMBER(first_handle, first_number) first_number

// Of any kind. A file is a pointer in every MPI, and needs none of this.
typedef void *any_handle;

// False for MPI's handles, predefined or real.
static inline bool handle_is_own(any_handle handle) {
    return heap_contains(handle);
}

// Only for a handle that is Resil's own.
static inline void *handle_object(any_handle handle) {
    return handle;
}

static inline any_handle handle_for(const void *object) {
    return (void *)object;
}

#else

#define HANDLES_ARE_POINTERS 0
#define FIRST_NUMBER(first_handle, first_number) first_handle

typedef int any_handle;

// MPICH sets one of the top two bits in every handle but the null ones, which are even. Resil's are
// odd with both bits clear. The next bit picks the zone, and the rest count slots from its start.
enum { HANDLE_ZONE_SHIFT = 29, HANDLE_SLOTS = 1 << (HANDLE_ZONE_SHIFT - 1) };

_Static_assert(HEAP_TRAFFIC_ZONE == HEAP_RUNTIME_ZONE + 1, "one bit picks the zone");

static inline unsigned handle_zone(any_handle handle) {
    return HEAP_RUNTIME_ZONE + ((unsigned)handle >> HANDLE_ZONE_SHIFT);
}

static inline size_t handle_offset(any_handle handle) {
    return (size_t)((unsigned)handle / 2 % HANDLE_SLOTS) * HEAP_ALIGNMENT;
}

// The last test keeps most uninitialised handles from being followed.
static inline bool handle_is_own(any_handle handle) {
    return (handle & 1) && handle_zone(handle) <= HEAP_TRAFFIC_ZONE &&
           handle_offset(handle) / PAGE_BYTES < zone_mapped_pages[handle_zone(handle)];
}

static inline void *handle_object(any_handle handle) {
    return zone_page_address(zone_at(handle_zone(handle)), 0) + handle_offset(handle);
}

static inline any_handle handle_for(const void *object) {
    unsigned zone = zone_index(object);
    size_t slot =
        (size_t)((const char *)object - zone_page_address(zone_at(zone), 0)) / HEAP_ALIGNMENT;
    if (slot >= HANDLE_SLOTS)
        report_fatal("this rank holds over 4 GB of MPI objects or of unreceived messages, which is "
                     "more than the handles of " RESIL_MPI_NAME " can address; receive the "
                     "messages sooner");
    return (int)((zone - HEAP_RUNTIME_ZONE) << HANDLE_ZONE_SHIFT | slot << 1 | 1);
}

#endif

#endif
