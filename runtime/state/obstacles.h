// State that Resil knows of and cannot save, such as device memory.
#ifndef RESIL_STATE_OBSTACLES_H
#define RESIL_STATE_OBSTACLES_H

#include "base/report.h"
#include "resil_abi.h"

// Safe in any thread.
void obstacles_add(const struct resil_site *site);
// Names those that the user has not declared safe to lose.
void obstacles_check(struct problem *problem);

#endif
