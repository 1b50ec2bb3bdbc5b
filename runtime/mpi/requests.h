// The program's requests. None may be pending at a checkpoint, so they are no part of the state.
#ifndef RESIL_MPI_REQUESTS_H
#define RESIL_MPI_REQUESTS_H

#include "mpi/call.h"

struct request {
    MPI_Request real; // null in a replay
    const char *call;
    bool receives;
    bool returns_errors;
    bool owns_type;
    struct output output; // for the set-up log
    void *memory[2];      // freed with the request
    struct request *next;
    struct request *previous;
};

// Messages that this rank has sent, less those that it has received.
extern uint64_t requests_message_balance;

struct request *request_open(const char *call, const struct comm *comm, struct output output);
void request_close(struct request *request);
// Gives the program the request, unless `error` shows that the real call failed; then as
// call_check.
int request_hand_out(int error, struct request *request, const struct comm *comm,
                     MPI_Request *handle);
// Null for MPI_REQUEST_NULL.
struct request *request_of(MPI_Request handle, const char *call);

// Looks after a real request that no one will wait for, and frees `memory` when it is over.
void requests_abandon(MPI_Request real, void *memory);

// The call that made some pending request, or null.
const char *requests_pending(void);
// After the communicators are revoked: waits until no request can write to memory any more.
void requests_drain(void);

#endif
