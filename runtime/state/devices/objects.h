// The streams, events, variables and settings that a device's driver holds for the program. A
// restore keeps those that this process has alike, and makes the others anew.
#ifndef RESIL_STATE_DEVICES_OBJECTS_H
#define RESIL_STATE_DEVICES_OBJECTS_H

#include "state/devices/backend.h"
#include "state/location.h"

// These are as in struct device_services.
void device_objects_put(const struct device_object *object);
bool device_objects_take(int kind, const void *subject, struct device_object *taken);
void device_objects_forget_device(int device);

// The rest is for the main thread, while no other uses a device.

// struct device_object
const struct buffer *device_objects(void);
// The handle or the variable at `address`, or null.
const struct device_object *device_objects_find(const void *address);

// These give nowhere, or null, for all else.
struct location device_objects_locate(const void *address);
char *device_objects_address_of(struct location location);

// The steps of a checkpoint and of a restore.
void device_objects_survey(void);
void device_objects_save(struct buffer *image, const struct landmarks *landmarks);
void device_objects_audit(const struct landmarks *landmarks, struct problem *problem);
void device_objects_prepare(struct reader saved, const struct landmarks *landmarks);
void device_objects_restore(struct reader saved, const struct landmarks *landmarks);
void device_objects_each_location(struct reader saved, const struct location_visitor *visitor);

// A variable that lies elsewhere than in the process that saved it.
struct moved_variable {
    struct range old;
    const char *start;
};

// Between device_objects_prepare and device_objects_restore.
const struct buffer *device_objects_moved(void);

#endif
