// Open `target data` regions. No exception may leave such a construct, and the compiler keeps what
// its end needs where no checkpoint finds it. So the instrumenter gives the construct an empty
// body, and its end is held back here until the real body has run.
#ifndef RESIL_OFFLOAD_REGIONS_H
#define RESIL_OFFLOAD_REGIONS_H

#include "offload/real.h"

// Returns whether this is the end of such an empty construct, and then keeps it.
bool regions_hold_back(int device, struct items items, void **mappers);

// These are as in struct device_backend, for the main thread's regions.
void regions_survey(void);

void regions_destroy(const struct device_object *object);
void regions_restore(const struct device_object *object);

#endif
