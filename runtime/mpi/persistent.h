// Persistent collectives. Each start is a non-blocking collective on a communicator of the
// request's own, since ranks may start their requests in different orders.
#ifndef RESIL_MPI_PERSISTENT_H
#define RESIL_MPI_PERSISTENT_H

#include "mpi/collectives.h"

// All members of `parent` take part.
int persistent_open(const char *name, const struct comm *parent, const struct collective *call,
                    MPI_Request *made);
// Returns MPI's error.
int persistent_start(struct request *request);
void persistent_release(struct request *request);

#endif
