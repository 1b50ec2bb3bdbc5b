// Steers the libraries that the program loads to addresses that do not depend on what MPI has
// mapped. The kernel gives the loader the highest gap that fits, so all gaps down to a fixed depth
// are kept filled, and opened just for a load.
#ifndef RESIL_PROCESS_LOAD_AREA_H
#define RESIL_PROCESS_LOAD_AREA_H

#include "state/modules.h"

// Before anything else is mapped.
void load_area_start(void);

// Where the next library is to end: at the lowest one in the area that is not dormant.
char *load_area_top(void);
// Around a load. What the loader maps next ends at `top`.
void load_area_open(const char *top);
void load_area_close(void);

bool load_area_holds(const struct module *module);

#endif
