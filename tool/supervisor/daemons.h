// The daemons of Open MPI's mpirun in one launch. Through prrte/channel.h, mpirun is told to go on
// without one whose host has emptied.
#ifndef RESIL_SUPERVISOR_DAEMONS_H
#define RESIL_SUPERVISOR_DAEMONS_H

#include "common/words.h"

struct daemons {
    int channel;        // 0 if mpirun has none
    struct words hosts; // of daemons 1, 2 and so on; none if mpirun is of an untested version
};

// Opens the channel, and puts before mpirun's command what loads the library. Returns mpirun's
// descriptor, for the caller to close once that has started.
int daemons_prepare(struct daemons *daemons, size_t host_count, struct words *command);

// Takes what has come. Returns the host of a daemon that mpirun cannot reach, or NULL.
const char *daemons_next_unreachable(struct daemons *daemons);

// The caller knows that the host's processes are gone. Returns false if it has no known daemon.
bool daemons_go_on_without(const struct daemons *daemons, const char *host);

void daemons_close(struct daemons *daemons);

#endif
