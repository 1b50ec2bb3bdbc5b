// Partitioned communication. The send goes out as one buffered message once its last partition is
// ready. Both requests are persistent receives on the private communicator, so they cross
// checkpoints and logs as any other does: the sender's waits for a message from itself.
#ifndef RESIL_MPI_PARTITIONED_H
#define RESIL_MPI_PARTITIONED_H

#include "mpi/requests.h"

void partitioned_start(void);

// Puts the program's source and tag into a status.
void partitioned_set_envelope(const struct request *request, MPI_Status *status);
// For request_close.
void partitioned_release(struct request *request);

#endif
