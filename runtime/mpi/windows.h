// One-sided communication. Open MPI's windows do not survive a death, so an access is queued in the
// saved heap as an operation, which the call that completes it sends to the target as a message. A
// job without spares has no need of that, and uses native_windows.h.
#ifndef RESIL_MPI_WINDOWS_H
#define RESIL_MPI_WINDOWS_H

#include "mpi/call.h"
#include "state/ranges.h"

struct access {
    struct access *next;
    struct output result; // where the answer goes, if it has a type
    int target;
    size_t size;
    char operation[];
};

struct window {
    struct window *next;
    struct comm *comm; // its own, which also holds its error handler
    char *base;
    struct access *first;
    struct access *last;
    MPI_Group exposed_to; // between MPI_Win_post and MPI_Win_wait
    MPI_Group accessed;   // between MPI_Win_start and MPI_Win_complete
    MPI_Aint size;
    int unit;
    int flavor;
    int readers;  // ranks that hold the lock of this rank's memory; -1 for one that excludes others
    char locks[]; // what this rank has asked of each target, and got
};

// What a call asks for. A part that it lacks has no type.
struct rma_call {
    struct output data, expected, result;
    int target;
    MPI_Aint displacement;
    int count;
    MPI_Datatype type;
    MPI_Op op;
    bool is_atomic;
};

void windows_start(void);
struct window *windows_first(void);

// After a restore, once the communicators exist. Returns false if a process has died.
bool windows_rebuild(void);
// Before the state is saved: completes the accesses that MPI has under way.
void windows_complete_native(void);

// Puts what other ranks have done to this one's windows into the set-up log, or repeats it from
// there. `call` may be null.
void windows_pass_log(const char *call);

static inline struct window *window_find(MPI_Win handle) {
    return handle_is_own(handle) ? handle_object(handle) : NULL;
}

#define WINDOW_OR_RAISE(handle, call) OR_RAISE(window_find(handle), MPI_ERR_WIN, NULL, call)

// As call_raise, with the window's handler.
int window_raise(const struct window *window, int error, const char *call);

// Returns false if the key is not one of MPI's own for windows.
bool window_get_predefined(struct window *window, int key, void **value);

// Writes an access's answer, if it has one, from `position` in `answers`, and frees the access.
void window_finish_access(struct access *access, const struct buffer *answers, int *position);

#endif
