// Moves living ranks to spares, in two steps that each follow a checkpoint. At the first, a rank
// gets a successor. At the second, once all of those are ready, it sends what has changed; a
// repair then gives the successor its place, and all go on from that checkpoint.
#ifndef RESIL_MIGRATE_EVACUATION_H
#define RESIL_MIGRATE_EVACUATION_H

#include "checkpoint/participant.h"

extern const struct participant evacuation_participant;

// Before a repair; and once it has a plan, with the process that is this rank's successor.
void evacuation_interrupt(void);
void evacuation_rejoin(int process);

#endif
