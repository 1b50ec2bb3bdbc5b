// Partner copies: each rank holds the checkpoints of its ward. Functions that return bool give
// false if a process has died.
#ifndef RESIL_RECOVER_MIRROR_H
#define RESIL_RECOVER_MIRROR_H

#include "recover/outgoing.h"
#include "recover/plan.h"
#include "store/shelf.h"

// Gives the courier the blocks that the partner lacks. `bytes` gets their size.
bool mirror_start(const struct outgoing *outgoing, size_t *bytes);

// In a repair: gives each replacement its rank's checkpoint.
bool mirror_hand_over(const struct plan *plan, const struct inventory *processes);
// Then fills the empty shelf with the new ward's checkpoint, unless this rank holds that already.
bool mirror_renew(const struct plan *plan, const struct inventory *processes, struct shelf *held);

#endif
