#ifndef RESIL_ENTRY_LOOP_H
#define RESIL_ENTRY_LOOP_H

#include "resil_abi.h"

// As resil_loop_open. `caller` is an address in the loop's function that a call will return to.
void loop_open(struct resil_loop *loop, struct resil_unit *unit, int site, const void *caller);

#endif
