// The host's memory that has copies on devices. libomptarget's own table is the list of them, so
// Resil need not know by which rules a construct counts its references.
#ifndef RESIL_OFFLOAD_MAPPINGS_H
#define RESIL_OFFLOAD_MAPPINGS_H

#include "offload/real.h"

// Comes before the program's calls for a device. Returns the number for which `device` stands.
int mappings_start_device(int64_t device);
bool mappings_have_started(void);
// Notes the pointers on the device that a construct is about to set.
void mappings_note_attachments(int device, struct items items);

// These are as in struct device_backend.
void mappings_survey(void);
void mappings_destroy(const struct device_object *object);
const void *mappings_renew(const struct device_object *saved);
void mappings_attach(const struct device_object *object);

void mappings_copy(int device, void *to, const void *from, size_t size, enum direction way);

#endif
