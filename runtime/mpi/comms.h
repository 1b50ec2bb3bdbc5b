// The program's communicators. A handle points to a description in the saved heap, so it means the
// same after a restore; the real communicator behind it is made anew after each repair.
#ifndef RESIL_MPI_COMMS_H
#define RESIL_MPI_COMMS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Whether the program has called MPI_Finalize. It is part of the state.
extern bool comms_are_finalized;

struct comm {
    struct comm *next; // by rising round
    struct topology *topology;
    struct message *early; // taken out of the network at a checkpoint, oldest first
    MPI_Errhandler errhandler;
    uint64_t id;    // the same on all members
    uint64_t round; // when it is rebuilt; no member has two communicators with the same
    int holds;      // by its handle, and by requests, files and windows
    int rank;
    int size;
    int remote_size; // 0 unless it is an intercommunicator
    int members[];   // as ranks of the job; the remote group follows the local one
};

void comms_start(void);

// Makes MPI_COMM_WORLD and MPI_COMM_SELF. Returns false if a process has died.
bool comms_open(void);

// Null if the handle is none. Ends the job, naming `call`, if MPI is not running.
struct comm *comm_find(MPI_Comm handle, const char *call);
// For a handle that has been checked.
struct comm *comm_of(MPI_Comm handle, const char *call);
MPI_Comm comm_handle(const struct comm *comm);
struct comm *comms_first(void);

// How many processes a message or a collective can address.
static inline int comm_peers(const struct comm *comm) {
    return comm->remote_size ? comm->remote_size : comm->size;
}

// The rank in the job of a process that a message addresses.
static inline int comm_member(const struct comm *comm, int peer) {
    return comm->members[comm->remote_size ? comm->size + peer : peer];
}

// Only while the process is live. Null until an MPI_Comm_idup has ended.
MPI_Comm comm_real(const struct comm *comm);
MPI_Comm comm_real_for_collective(const struct comm *comm);
// Takes the result of that collective, which does not count if MPI has rejected its arguments.
int comm_end_collective(const struct comm *comm, int error, const char *call);

void comm_attach_real(const struct comm *comm, MPI_Comm real);
void comm_free_real(const struct comm *comm);

// The members of a new communicator take the greatest of their proposals. The second is for a rank
// on which another thread may be making one too.
uint64_t comms_free_round(void);
uint64_t comms_unique_round(void);
// One that needs no agreement, for a duplicate that all members give the same number.
uint64_t comms_round_of_child(const struct comm *parent, uint64_t number);

// All ranks, for messages that the wrappers send on the program's behalf. Those are saved and
// logged as the program's own are.
struct comm *comms_private(void);

enum private_use {
    PRIVATE_MAKING,
    PRIVATE_MATCH,
    PRIVATE_PARTITIONS,
    PRIVATE_READINESS,
    PRIVATE_USES
};

// Numbers that are far apart may give the same tag.
int comms_private_tag(enum private_use use, uint64_t number);

// `real` is null in a replay, and `round` is free on all members.
struct comm *comms_add(const int *members, int size, int remote_size, uint64_t round,
                       MPI_Comm real);
struct comm *comm_hold(struct comm *comm);
void comm_release(struct comm *comm);

// Summed over all ranks, this is 0 if and only if all have made the same collective calls.
uint64_t comms_collective_balance(void);

void comms_revoke(void);

// After a restore; all ranks take part. Returns false if a process has died.
bool comms_rebuild(void);
// The same on a rank that keeps its state, from a copy of the checkpoint's list.
bool comms_rebuild_from(const struct comm *first);
// Ahead of that, if they may hold messages that no later communicator must get.
void comms_abandon_real(void);

#endif
