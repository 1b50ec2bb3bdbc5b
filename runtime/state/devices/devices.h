// The state that a program has on devices. Their bytes are pieces of the image like the host's, and
// a section lists the blocks of the device heap and the driver's objects.
#ifndef RESIL_STATE_DEVICES_DEVICES_H
#define RESIL_STATE_DEVICES_DEVICES_H

#include "state/devices/backend.h"
#include "state/providers.h"

// Null unless the program uses a device.
extern const struct device_backend *device_backend;
extern const struct provider devices_provider;

static inline struct device device_numbered(int number) {
    return (struct device){&device_backend->access, number};
}

struct device devices_find(const void *address);

// The device whose memory holds `address`, or the host.
static inline struct device devices_holding(const void *address) {
    return device_backend ? devices_find(address) : (struct device){0};
}

// Visits all that holds the program's bytes, as of the last survey.
void devices_each_range(void (*visit)(struct device device, struct range range, void *argument),
                        void *argument);
// Of those bytes, less the `skipped` ranges; 0 if there are none.
uint64_t devices_digest(const struct buffer *skipped);

// Within a restore: writes saved bytes to a device.
void devices_restore_bytes(struct range range, const char *bytes);

#endif
