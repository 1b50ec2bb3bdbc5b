// Lets one thread at a time into the runtime, in a job with MPI_THREAD_MULTIPLE. A thread gives way
// only where it waits. It is then suspended, and unwinds if a rollback begins meanwhile.
//
// With spares MPI itself is not given several threads, since neither ULFM nor the fixes for it bear
// them. A blocked thread then gives way from inside MPI's progress, through mpi_lock_switch.
#ifndef RESIL_JOB_MPI_LOCK_H
#define RESIL_JOB_MPI_LOCK_H

#include <stdbool.h>

extern bool mpi_lock_is_used;

// `shares_mpi` tells that MPI itself has MPI_THREAD_MULTIPLE.
void mpi_lock_start(bool shares_mpi);
int mpi_lock_switch(void);

bool mpi_lock_acquire(void);
void mpi_lock_release(void);

static inline void mpi_lock_leave(const bool *is_held) {
    if (*is_held)
        mpi_lock_release();
}

// For the rest of the block. A thread may hold it several times.
#define HOLDING_MPI_LOCK                                                                           \
    const bool holds_mpi_lock __attribute__((cleanup(mpi_lock_leave), unused)) =                   \
        __builtin_expect(mpi_lock_is_used, 0) && mpi_lock_acquire()

// Between two polls.
void mpi_lock_yield(void);

struct blocked_call {
    int depth;
    bool was_unwinding;
};

struct blocked_call mpi_lock_begin_blocking(void);
void mpi_lock_end_blocking(struct blocked_call call);

// Makes a call of MPI's that waits for other ranks. Its arguments must not read the runtime's
// state.
#define BLOCKING(call)                                                                             \
    (__extension__({                                                                               \
        struct blocked_call blocked =                                                              \
            mpi_lock_is_used ? mpi_lock_begin_blocking() : (struct blocked_call){0, false};        \
        __typeof__(call) blocked_result = (call);                                                  \
        if (blocked.depth)                                                                         \
            mpi_lock_end_blocking(blocked);                                                        \
        blocked_result;                                                                            \
    }))

// Whether another thread is in the middle of a call.
bool mpi_lock_has_suspended(void);
// The threads that are inside BLOCKING.
int mpi_lock_count_blocked(void);
// Whether another thread is in a call, or about to begin one.
bool mpi_lock_is_wanted(void);

// Sleeps at a head, while other threads may finish their calls. None may start a repair meanwhile.
void mpi_lock_lend(double seconds);
// Comes before a repair. Returns false if the main thread has made one meanwhile, at a head.
bool mpi_lock_await_return(void);

// In a repair, after the revoke: waits until no other thread is inside MPI itself.
void mpi_lock_recall_blocked(void);
bool mpi_lock_is_recalling(void);
// In a rollback: waits until all suspended threads have left their calls.
void mpi_lock_dismiss_suspended(void);

#endif
