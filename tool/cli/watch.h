// Hears from the sentinel on each host of one launch, and finds the hosts that have gone down.
#ifndef RESIL_CLI_WATCH_H
#define RESIL_CLI_WATCH_H

#include "cli/allocation.h"

struct watch;

// Leaves its address in SENTINEL_VARIABLE. Returns NULL, with a message, if it cannot listen.
struct watch *watch_create(struct allocation *allocation, double silence_limit);

// Takes what has come. A host that has gone down is reported, and marked in the allocation.
// Returns whether any has during this launch.
bool watch_poll(struct watch *watch);

// Has each host kill what is left of the launch; watch_poll takes the answers.
void watch_clear_hosts(struct watch *watch);
// Whether every host has answered or is lost.
bool watch_is_clear(const struct watch *watch);

// Unless the job has finished, any sentinel that is left kills the launch's processes.
void watch_free(struct watch *watch, bool has_finished);

#endif
