// Messages that cross a checkpoint. The receiver takes each out of the network and keeps it with
// its communicator, where later receives and probes look first.
#ifndef RESIL_MPI_TRANSIT_H
#define RESIL_MPI_TRANSIT_H

#include "mpi/requests.h"

struct message {
    struct message *next;
    struct comm *comm;
    MPI_Status status;
    int size;
    char bytes[];
};

// Where the oldest kept message that matches is linked; null if there is none.
struct message **transit_search(struct comm *comm, int from, int tag);

static inline struct message **transit_find(struct comm *comm, int from, int tag) {
    return comm->early && call_is_live() ? transit_search(comm, from, tag) : NULL;
}

struct message *transit_unlink(struct message **place);

// An empty message, for a replay.
struct message *transit_make(struct comm *comm, int size);
// Receives a message that a real probe for `tag` has matched. Returns MPI's error.
int transit_take(struct comm *comm, int tag, MPI_Message *real, const MPI_Status *status,
                 struct message **taken);
// Writes the message as a receive would, and frees it. Returns MPI's error.
int transit_deliver(struct message *message, struct output to, MPI_Status *status);

// Gives an active receive its message, or a real request. Returns MPI's error.
int transit_post(struct request *receive);

// How many sends and collectives of this rank are under way.
uint64_t transit_unfinished(void);

// These return false if a process has died.

// Completes what it can, and takes in the messages that have arrived.
bool transit_progress(void);
// After a restore: posts the receives again, in their order.
bool transit_resume(void);

#endif
