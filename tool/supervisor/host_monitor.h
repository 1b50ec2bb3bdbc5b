// Hears from the sentinel on each host, and finds the hosts that have gone down.
#ifndef RESIL_SUPERVISOR_HOST_MONITOR_H
#define RESIL_SUPERVISOR_HOST_MONITOR_H

#include "supervisor/allocation.h"

struct host_monitor;

// Leaves its address in HEARTBEAT_VARIABLE. Returns NULL, with a message, if it cannot listen.
struct host_monitor *host_monitor_create(struct allocation *allocation, double silence_limit);

// A scheduler kills what a launch leaves behind, so under Slurm and Flux the sentinels get a step
// of their own. Returns whether they will outlast a launch.
bool host_monitor_start_sentinels(struct host_monitor *monitor, enum launcher_kind launcher);

// Takes what has come. A host that has gone down is reported, and marked in the allocation.
void host_monitor_poll(struct host_monitor *monitor);

// The next host that has gone down, or that has answered host_monitor_clear_host; or NULL. No
// process of the job is left on it.
const char *host_monitor_next_emptied(struct host_monitor *monitor);

// Has the host kill what is left of the launch. Returns false if it is not watched.
bool host_monitor_clear_host(struct host_monitor *monitor, const char *name);
// The same for all, also those that are heard of later, until the next launch begins.
void host_monitor_clear_hosts(struct host_monitor *monitor);
// Whether every host has answered or is lost.
bool host_monitor_is_clear(const struct host_monitor *monitor);
void host_monitor_begin_launch(struct host_monitor *monitor);

// Returns once the sentinels have left, or have had their time.
void host_monitor_free(struct host_monitor *monitor);

#endif
