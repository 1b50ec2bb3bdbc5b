// MPI takes a process that it cannot connect to for dead, though its host may only be cut off. Both
// sides of the cut might then go on, and write the same files.
#ifndef RESIL_RECOVERY_LOST_HOSTS_H
#define RESIL_RECOVERY_LOST_HOSTS_H

#include "recovery/plan.h"

// After a shrink: returns once no process can be left on the hosts that have dropped out. One that
// is on the far side of a cut from `resil run` is killed while it waits here.
void lost_hosts_await(const struct inventory *living, int count);

#endif
