// New communicators from old.
#ifndef RESIL_MPI_DERIVE_H
#define RESIL_MPI_DERIVE_H

#include "mpi/comms.h"
#include "mpi/hooks.h"

// Gives the program what a real call has made from `parent`: `real`, which is null in a replay and
// for a process that is no member. Unwinds if `error` shows a failure.
int derive_adopt(const char *call, const struct comm *parent, int error, MPI_Comm real,
                 MPI_Comm *made);

// A duplicate without attributes, for the runtime's use. Null while the program is being unwound.
struct comm *derive_private(const char *call, const struct comm *parent);

// A split or a dup, as the log has it.
struct making {
    bool is_dup;
    int colour;
    int key;
    const struct comm *made; // null on a rank that is no member
};

// On a survivor, for the ranks that have gone back. Returns false if a process has died.
bool derive_again(const struct comm *parent, const struct making *making);

// The body of a wrapper whose real call takes the parent first and the new communicator last.
// Such a call cannot be made again for local recovery.
#define DERIVE(name, parent, made, ...)                                                            \
    (__extension__({                                                                               \
        logger->forgo("rank %d called %s", job.rank, __func__);                                    \
        MPI_Comm real = MPI_COMM_NULL;                                                             \
        MPI_Comm from = call_is_live() ? comm_real_for_collective(parent) : MPI_COMM_NULL;         \
        int error = BLOCKING(REAL_CALL(name, from, ##__VA_ARGS__, &real));                         \
        derive_adopt(__func__, parent, comm_end_collective(parent, error, __func__), real, made);  \
    }))

#endif
