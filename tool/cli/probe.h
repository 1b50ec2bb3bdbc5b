// Finds the hosts that keep a launch from starting, which no sentinel can report.
#ifndef RESIL_CLI_PROBE_H
#define RESIL_CLI_PROBE_H

#include "cli/launch.h"

// Starts a process on each host by itself, and marks as lost those where that fails. If it fails on
// all, the hosts are not to blame.
void probe_hosts(struct run *run);

#endif
