// The part of a repair that parity groups need. Both give false if a process has died.
#ifndef RESIL_RECOVERY_REBUILD_H
#define RESIL_RECOVERY_REBUILD_H

#include "recovery/plan.h"
#include "store/cache.h"

// Works out each replacement's checkpoint from the rest of its group.
bool rebuild_lost(const struct plan *plan, const struct inventory *processes);
// Then fills the empty cache with the new group's parity, unless all its members have that already.
bool rebuild_parity(const struct plan *plan, const struct inventory *processes, struct cache *held);

#endif
