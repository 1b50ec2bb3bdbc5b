// Gives every rank its checkpoint, from a partner's copy or from parity, and has that guarded
// again.
#ifndef RESIL_RECOVERY_HAND_OVER_H
#define RESIL_RECOVERY_HAND_OVER_H

#include "recovery/plan.h"

// All processes take part. Returns false if one has died.
bool hand_over(const struct plan *plan, const struct inventory *processes);

#endif
