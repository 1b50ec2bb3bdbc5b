// What all wrappers share: the check of a real call's result, and the way through the set-up log.
#ifndef RESIL_MPI_CALL_H
#define RESIL_MPI_CALL_H

#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "job/job.h"
#include "job/mpi_lock.h"
#include "mpi/comms.h"
#include "mpi/handles.h"
#include "mpi/hooks.h"
#include "store/journal.h"
#include "ulfm/team.h"
#include "ulfm/ulfm.h"

// A reconfiguring set-up communicates, but the old log answers its MPI-IO, which must change no
// file.
static inline bool call_is_live(void) {
    return phase_now() == PHASE_LIVE || (journal_is_revising && !context.is_in_file_call);
}

static inline bool call_enter_file(void) {
    bool outer = context.is_in_file_call;
    context.is_in_file_call = true;
    return outer;
}

static inline void call_leave_file(const bool *outer) {
    context.is_in_file_call = *outer;
}

// As IN_RUNTIME, for the wrappers of MPI-IO.
#define IN_FILE_CALL                                                                               \
    IN_RUNTIME;                                                                                    \
    const bool outer_is_of_file __attribute__((cleanup(call_leave_file), unused)) =                \
        call_enter_file()

int call_fail(int error, const struct comm *comm, const char *call);

// Gives an error of the program's to the handler of `comm`, or with null, to the one that MPI has
// for calls without a communicator. Returns the error, if the handler does.
int call_raise(int error, const struct comm *comm, const char *call);

// Gives `object`. If that is null, the wrapper raises `error` and returns.
#define OR_RAISE(object, error, comm, call)                                                        \
    (__extension__({                                                                               \
        __typeof__(object) found_object = (object);                                                \
        if (!found_object)                                                                         \
            return call_raise(error, comm, call);                                                  \
        found_object;                                                                              \
    }))

#define COMM_OR_RAISE(handle, call) OR_RAISE(comm_find(handle, call), MPI_ERR_COMM, NULL, call)

// For a call that involves no other process.
static inline int call_check_local(int error, const char *call) {
    return error == MPI_SUCCESS ? error : call_raise(error, NULL, call);
}

// After a death this repairs the job and unwinds. The program's own errors go to the handler of
// `comm`; if that is null, they end the job.
static inline int call_check(int error, const struct comm *comm, const char *call) {
    return error == MPI_SUCCESS ? error : call_fail(error, comm, call);
}

// For a call that communicates. It also acts on a death that the call did not report: one outside
// its communicator, or one that MPI has lost on the way.
static inline int call_check_remote(int error, const struct comm *comm, const char *call) {
    if (__builtin_expect(background_work != NULL, 0))
        background_work();
    if (__builtin_expect(team_has_news, 0) && call_is_live() && team_take_news())
        error = ULFM_ERR_PROC_FAILED;
    if (__builtin_expect(phase_now() == PHASE_UNWINDING, 0))
        failure_handler.go_on_unwinding();
    return call_check(error, comm, call);
}

// Comes ahead of the checks above, in a wrapper that local recovery can keep alive. Returns true if
// a failure has been repaired and this rank keeps its state: its requests have then been restarted,
// and the wrapper makes its blocking call again and asks once more.
static inline bool call_is_interrupted(int error) {
    return message_log_mode && failure_handler.recover_in_place(error);
}

// The same for a call that only starts a request. Returns the error that is left.
static inline int call_check_start(int error) {
    while (call_is_interrupted(error))
        error = MPI_SUCCESS;
    return error;
}

// The part of the program's memory that a call writes: `count` elements at `buffer`, or with
// `counts`, that many blocks. The types are the program's handles.
struct output {
    void *buffer;
    const int *counts;
    const int *offsets;
    const MPI_Aint *wide_offsets; // in place of `offsets`
    const MPI_Datatype *types;    // with these, offsets are in bytes
    MPI_Datatype type;
    int count;
};

static inline struct output output_of(void *buffer, int count, MPI_Datatype type) {
    return (struct output){.buffer = buffer, .type = type, .count = count};
}

// These record, replay, or do nothing, as the log's mode says. `detail` is whatever must be equal
// in the replayed call; if it is not, the job ends.
void call_log_bytes(const char *call, uint64_t detail, void *bytes, size_t size);
void call_log_output(const char *call, uint64_t detail, struct output output);
// The same for an entry that most calls lack. Returns whether it applies, or did the first time.
bool call_log_if(bool applies, const char *call, uint64_t detail, void *bytes, size_t size);
// The status, then as much of the buffer as the message filled.
void call_log_message(const char *call, uint64_t detail, struct output output, MPI_Status *status);
// Whether a test or a probe has found something. Those that have not are only counted.
bool call_log_poll(bool found);

static inline bool call_is_logged(void) {
    return journal_mode != JOURNAL_OFF;
}

int call_log_error(int error, const char *call);

// Takes the result of a real call that communicates. Where the first run met an error of the
// program's, a replay gets the same.
static inline int call_result(int error, const char *call) {
    return error || call_is_logged() ? call_log_error(error, call) : error;
}

// Whether the call has ended with that error before it took part in any communication.
bool call_was_rejected(int error);

// Only a call that completes several requests may change MPI_ERROR.
static inline void call_give_status(MPI_Status *wanted, MPI_Status status) {
    if (wanted == MPI_STATUS_IGNORE)
        return;
    status.MPI_ERROR = wanted->MPI_ERROR;
    *wanted = status;
}

// Makes the real call, unless the log answers for it or the program is being unwound.
#define REAL_CALL(name, ...) (call_is_live() ? PMPI_##name(__VA_ARGS__) : MPI_SUCCESS)

// Open MPI 5 has most of MPI 4, though it claims 3.1.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4_CALLS 1
#else
#define HAS_MPI_4_CALLS 0
#endif

#define HAS_LARGE_COUNTS (MPI_VERSION >= 4)

// Drops the parentheses around a list of parameters or arguments in a macro's row.
#define UNWRAP(...) __VA_ARGS__

#endif
