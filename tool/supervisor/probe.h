// Finds the hosts that keep a launch from starting, which no sentinel can report.
#ifndef RESIL_SUPERVISOR_PROBE_H
#define RESIL_SUPERVISOR_PROBE_H

#include "supervisor/launch.h"

// Starts a process on each host by itself, and marks as lost those where that fails. If it fails on
// all, the hosts are not to blame.
void probe_hosts(struct run *run);

#endif
