// State that Resil knows of and cannot save, such as a thread_local variable or device memory.
#ifndef RESIL_STATE_OBSTACLES_H
#define RESIL_STATE_OBSTACLES_H

#include "base/report.h"
#include "resil_abi.h"

// Safe in any thread.
void obstacles_add(const struct resil_site *site);
// Names the first that the user has not declared safe to lose.
bool obstacles_check(struct problem *problem);

#endif
