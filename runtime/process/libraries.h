// The libraries that the program loads with dlopen. A restore loads and unloads until the process
// has those of the image, at their addresses and with their handles.
#ifndef RESIL_PROCESS_LIBRARIES_H
#define RESIL_PROCESS_LIBRARIES_H

#include "state/providers.h"

void libraries_start(void);

// What the program's calls of dlopen or dlclose go to; null for any other name.
void *libraries_stand_in(const char *function);

// Comes before the rest of a restore, while what constructors print and write is still held back.
// `sections` are the image's.
void libraries_restore(struct reader sections);

extern const struct provider libraries_provider;

#endif
