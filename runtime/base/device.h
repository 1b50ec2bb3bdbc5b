// Memory that the processor cannot address, such as a GPU's, and how its bytes come and go.
#ifndef RESIL_BASE_DEVICE_H
#define RESIL_BASE_DEVICE_H

#include "base/sums.h"

#include <stdbool.h>
#include <stddef.h>

enum direction { FROM_DEVICE, TO_DEVICE };

// A failure ends the job, unless the operation returns whether it has worked.
struct device_access {
    void (*start_copy)(int device, void *to, const void *from, size_t size, enum direction way);
    void (*finish_copies)(int device);
    // The rest only adds speed, and may be null.
    // Each entry has the address of a block in its `low`, a multiple of 8, and gets its sum.
    bool (*sum_blocks)(int device, struct sum *entries, size_t count);
    // Lets all devices write straight into the host's memory.
    bool (*pin)(void *start, size_t size);
    void (*unpin)(void *start);
};

// All zeros is the host.
struct device {
    const struct device_access *access;
    int number;
};

static inline void device_copy(struct device device, void *to, const void *from, size_t size,
                               enum direction way) {
    device.access->start_copy(device.number, to, from, size, way);
    device.access->finish_copies(device.number);
}

#endif
