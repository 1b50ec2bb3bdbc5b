// The program's communicators. A handle points to a description in the saved heap, so it means the
// same after a restore; the real communicator behind it is made anew after each repair.
#ifndef RESIL_MPI_COMMS_H
#define RESIL_MPI_COMMS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { DIMENSION_LIMIT = 16 };

struct grid {
    bool exists;
    int dimensions;
    int sizes[DIMENSION_LIMIT];
    int periodic[DIMENSION_LIMIT];
};

struct comm {
    struct comm *next; // by rising round
    uint64_t id;       // the same on all members
    uint64_t round;    // when it is rebuilt; no member has two communicators with the same
    uint64_t children;
    bool returns_errors;
    struct grid grid;
    int rank;
    int size;
    int members[]; // as ranks of the job
};

void comms_start(void);
// Makes MPI_COMM_WORLD and MPI_COMM_SELF. Returns false if a process has died.
bool comms_open(void);

// Ends the job, naming `call`, if the handle is none.
struct comm *comm_of(MPI_Comm handle, const char *call);
// Only while the process is live.
MPI_Comm comm_real(const struct comm *comm);
MPI_Comm comm_real_for_collective(const struct comm *comm);

uint64_t comms_free_round(void);
// `real` is null in a replay, and `round` is free on all members.
struct comm *comms_add(struct comm *parent, const int *members, int size, uint64_t round,
                       MPI_Comm real);
void comms_remove(struct comm *comm);

// Summed over all ranks, this is 0 if and only if all have made the same collective calls.
uint64_t comms_collective_balance(void);

void comms_revoke(void);
// After a restore; all ranks take part. Returns false if a process has died.
bool comms_rebuild(void);

#endif
