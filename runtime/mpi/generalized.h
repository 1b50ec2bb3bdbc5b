// Generalized requests. Each is a receive on a communicator of its own, whose message
// MPI_Grequest_complete sends, so it crosses checkpoints and logs as any other does.
#ifndef RESIL_MPI_GENERALIZED_H
#define RESIL_MPI_GENERALIZED_H

#include "mpi/requests.h"

// These call the program's functions, and return their errors.
int generalized_query(const struct request *request, MPI_Status *status);
int generalized_cancel(const struct request *request);
// Ahead of request_close.
int generalized_free(struct request *request);
// For MPI_Request_free.
int generalized_abandon(struct request *request);

#endif
