#include "mpi/call.h"

#include "files/mapped_changes.h"
#include "mpi/errors.h"
#include "mpi/hooks.h"
#include "mpi/payload.h"
#include "mpi/windows.h"
#include "process/workers.h"
#include "replay/mode.h"
#include "ulfm/team.h"

#include <limits.h>
#include <string.h>

struct failure_handler failure_handler;
void (*background_work)(void);
enum message_log_mode message_log_mode;
const struct message_logger *logger;

static int raise_on(const struct comm *comm, int error, const char *call) {
    return errors_raise(comm ? comm->errhandler : MPI_ERRORS_ARE_FATAL,
                        &(MPI_Comm){comm_handle(comm)}, error, call);
}

int call_fail(int error, const struct comm *comm, const char *call) {
    if (call_is_live() && team_blames_failure(error))
        failure_handler.recover(call);
    return raise_on(comm, error, call);
}

// MPI 4 has moved such errors from MPI_COMM_WORLD to MPI_COMM_SELF.
static const struct comm *comm_for_other_errors(const char *call) {
    if (!comms_first() || comms_are_finalized)
        return NULL;
    const struct comm *self = comm_of(MPI_COMM_SELF, call);
    return MPI_VERSION >= 4 && self->errhandler != MPI_ERRORS_ARE_FATAL
               ? self
               : comm_of(MPI_COMM_WORLD, call);
}

int call_raise(int error, const struct comm *comm, const char *call) {
    IN_RUNTIME;
    return raise_on(comm ? comm : comm_for_other_errors(call), error, call);
}

bool call_was_rejected(int error) {
    return error && !team_blames_failure(error) && errors_class_of(error) != MPI_ERR_TRUNCATE;
}

static bool is_recording(void) {
    return journal_mode == JOURNAL_RECORDING && !(journal_is_revising && context.is_in_file_call);
}

static void *revise(const char *call, uint64_t kind, size_t size, bool is_text) {
    struct reader old;
    // The text of an edited deck has another length.
    bool is_matched = journal_match(call, kind, size, is_text && !context.is_in_file_call, &old);
    if (!is_matched && context.is_in_file_call)
        report_fatal("--reconfigure cannot change set-up's MPI-IO, and rank %d now makes another "
                     "call of %s; put the old setting back",
                     job.rank, call);
    void *fresh = journal_write(hash_mix(kind, size), size);
    if (context.is_in_file_call && fresh)
        memcpy(fresh, old.at, size);
    return context.is_in_file_call ? (void *)old.at : fresh;
}

// The log has the calls of several threads in the order of the first run.
static uint64_t kind_of(const char *call, uint64_t detail) {
    uint64_t kind = hash_mix(hash_text(call), detail);
    uint64_t thread = mpi_lock_is_used ? workers_own_number() : 0;
    return thread ? hash_mix(kind, thread) : kind;
}

static bool read_in_turn(uint64_t signature, struct reader *result) {
    for (double start = 0; !journal_read(signature, result); windows_pass_log(NULL)) {
        start = start ? start : context_now();
        if (!mpi_lock_is_used || !journal_has_unread() ||
            context_now() - start > settings.repair_limit)
            return false;
        mpi_lock_yield();
    }
    return true;
}

// Returns where to write `size` bytes when recording, and where to read them when replaying.
static void *logged_bytes(const char *call, uint64_t detail, size_t size, bool is_text) {
    uint64_t kind = kind_of(call, detail), signature = hash_mix(kind, size);
    windows_pass_log(call);
    if (journal_is_revising)
        return revise(call, kind, size, is_text);
    mapped_changes_pass(signature);
    if (journal_mode == JOURNAL_RECORDING)
        return journal_write(signature, size);
    struct reader result;
    if (!read_in_turn(signature, &result))
        replay_diverge("a call of %s", call);
    return (void *)result.at;
}

void call_log_bytes(const char *call, uint64_t detail, void *bytes, size_t size) {
    void *logged = call_is_logged() ? logged_bytes(call, detail, size, false) : NULL;
    if (logged && size && is_recording())
        memcpy(logged, bytes, size);
    else if (logged && size)
        memcpy(bytes, logged, size);
}

bool call_log_if(bool applies, const char *call, uint64_t detail, void *bytes, size_t size) {
    uint64_t kind = kind_of(call, detail), signature = hash_mix(kind, size);
    struct reader old;
    if (journal_mode == JOURNAL_REPLAYING || (journal_is_revising && context.is_in_file_call)) {
        applies = journal_is_revising ? journal_peek_answer(signature, &old)
                                      : journal_read_if_next(signature, &old);
        if (applies)
            memcpy(bytes, old.at, size);
    }
    if (applies && journal_is_revising)
        journal_match(call, kind, size, false, &old);
    void *logged =
        applies && journal_mode == JOURNAL_RECORDING ? journal_write(signature, size) : NULL;
    if (logged)
        memcpy(logged, bytes, size);
    return applies;
}

int call_log_error(int error, const char *call) {
    enum { DETAIL_OF_ERROR = 0x6572726f };
    bool is_programs = error && !team_blames_failure(error);
    if (is_programs)
        logger->forgo("rank %d got an error from %s", job.rank, call);
    call_log_if(is_programs, call, DETAIL_OF_ERROR, &error, sizeof error);
    return error;
}

static void log_elements(const char *call, uint64_t detail, struct output rest) {
    do {
        struct output now = payload_take_packable(&rest);
        size_t size = payload_size(now);
        void *logged = logged_bytes(call, detail, size > INT_MAX ? SIZE_MAX : size,
                                    now.type == MPI_CHAR || now.type == MPI_BYTE);
        if (logged && is_recording())
            payload_pack(now, logged);
        else if (logged)
            payload_unpack(now, logged);
    } while (rest.count > 0);
}

void call_log_output(const char *call, uint64_t detail, struct output output) {
    if (!call_is_logged())
        return;
    for (int i = 0; i < payload_blocks(output); i++)
        log_elements(call, detail, payload_block(output, i));
}

void call_log_message(const char *call, uint64_t detail, struct output output, MPI_Status *status) {
    if (!call_is_logged())
        return;
    call_log_bytes(call, detail, status, sizeof *status);
    MPI_Count bytes;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    call_log_output(call, detail, payload_first(output, (size_t)bytes));
}

bool call_log_poll(bool found) {
    if (journal_mode == JOURNAL_REPLAYING) {
        windows_pass_log(NULL);
        return !journal_read_empty_poll();
    }
    if (journal_mode == JOURNAL_RECORDING && !found)
        journal_write_empty_poll();
    return found;
}
