// Hears from the sentinel on each host of one launch, and finds the hosts that have gone down.
#ifndef RESIL_SUPERVISOR_HOST_MONITOR_H
#define RESIL_SUPERVISOR_HOST_MONITOR_H

#include "supervisor/allocation.h"

struct host_monitor;

// Leaves its address in SENTINEL_VARIABLE. Returns NULL, with a message, if it cannot listen.
struct host_monitor *host_monitor_create(struct allocation *allocation, double silence_limit);

// Takes what has come. A host that has gone down is reported, and marked in the allocation.
// Returns whether any has during this launch.
bool host_monitor_poll(struct host_monitor *monitor);

// Has each host kill what is left of the launch; watch_poll takes the answers.
void host_monitor_clear_hosts(struct host_monitor *monitor);
// Whether every host has answered or is lost.
bool host_monitor_is_clear(const struct host_monitor *monitor);

// Unless the job has finished, any sentinel that is left kills the launch's processes.
void host_monitor_free(struct host_monitor *monitor, bool has_finished);

#endif
