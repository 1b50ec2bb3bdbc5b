// What all wrappers share: the check of a real call's result, and the way through the set-up log.
#ifndef RESIL_MPI_CALL_H
#define RESIL_MPI_CALL_H

#include "base/context.h"
#include "base/map.h"
#include "mpi/comms.h"
#include "recover/job.h"
#include "store/journal.h"

static inline bool call_is_live(void) {
    return job.phase == PHASE_LIVE;
}

int call_fail(int error, const struct comm *comm, const char *call);

// After a death this repairs the job and unwinds. The program's own errors end the job, or are
// returned if `comm`, which may be null, asks for that.
static inline int call_check(int error, const struct comm *comm, const char *call) {
    return error == MPI_SUCCESS ? error : call_fail(error, comm, call);
}

// The part of the program's memory that a call writes: `count` elements at `buffer`, or with
// `counts`, that many blocks.
struct output {
    void *buffer;
    int count;
    MPI_Datatype type; // real
    const int *counts;
    const int *offsets;
    const MPI_Datatype *types; // real; with these, offsets are in bytes
};

// These record, replay, or do nothing, as the log's mode says. `detail` is whatever must be equal
// in the replayed call; if it is not, the job ends.
void call_log_bytes(const char *call, uint64_t detail, void *bytes, size_t size);
void call_log_output(const char *call, uint64_t detail, struct output output);
// The status, then as much of the buffer as the message filled.
void call_log_message(const char *call, uint64_t detail, struct output output, MPI_Status *status);

static inline bool call_is_logged(void) {
    return journal_mode != JOURNAL_OFF;
}

#endif
