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

// The quick half of the next.
bool devices_may_hold(const void *address);
// The device whose memory holds `address`, or the host.
struct device devices_holding(const void *address);

// Visits all that holds the program's bytes, as of the last survey.
void devices_each_range(void (*visit)(struct device device, struct range range, void *argument),
                        void *argument);
// Of those bytes, less the `skipped` ranges; 0 if there are none.
uint64_t devices_digest(const struct buffer *skipped);

// The first step of a restore, while the host's memory that devices use is still there.
void devices_prepare_restore(struct reader sections, const struct landmarks *landmarks);
// Within a restore: writes saved bytes to a device.
void devices_restore_bytes(struct range range, const char *bytes);

#endif
