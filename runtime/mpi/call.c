#include "mpi/call.h"

#include "files/mapped_changes.h"
#include "mpi/errors.h"
#include "mpi/hooks.h"
#include "mpi/locks.h"
#include "mpi/payload.h"
#include "replay/mode.h"
#include "state/modules.h"
#include "ulfm/team.h"

#include <limits.h>
#include <string.h>

struct failure_handler failure_handler;
void (*background_work)(void);
enum message_log_mode message_log_mode;
const struct message_logger *logger;

bool call_is_of_file;

bool call_is_from_mpi(const void *caller) {
    const struct module *module = context.runtime_depth ? module_of(caller) : NULL;
    return module && module->class == MODULE_SYSTEM;
}

int call_fail(int error, const struct comm *comm, const char *call) {
    if (call_is_live() && team_blames_failure(error))
        failure_handler.recover(call);
    return errors_raise(comm ? comm->errhandler : MPI_ERRORS_ARE_FATAL,
                        &(MPI_Comm){comm_handle(comm)}, error, call);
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
    if (!comm)
        comm = comm_for_other_errors(call);
    return errors_raise(comm ? comm->errhandler : MPI_ERRORS_ARE_FATAL,
                        &(MPI_Comm){comm_handle(comm)}, error, call);
}

bool call_was_rejected(int error) {
    int class = MPI_SUCCESS;
    if (error && !team_blames_failure(error))
        PMPI_Error_class(error, &class);
    return class != MPI_SUCCESS && class != MPI_ERR_TRUNCATE;
}

static bool is_recording(void) {
    return journal_mode == JOURNAL_RECORDING && !(journal_is_revising && call_is_of_file);
}

static void *revise(const char *call, uint64_t kind, size_t size, bool is_text) {
    struct reader old;
    // The text of an edited deck has another length.
    bool is_matched = journal_match(call, kind, size, is_text && !call_is_of_file, &old);
    if (!is_matched && call_is_of_file)
        report_fatal("--reconfigure cannot change set-up's MPI-IO, and rank %d now makes another "
                     "call of %s; put the old setting back",
                     job.rank, call);
    void *fresh = journal_write(hash_mix(kind, size), size);
    if (call_is_of_file && fresh)
        memcpy(fresh, old.at, size);
    return call_is_of_file ? (void *)old.at : fresh;
}

// Returns where to write `size` bytes when recording, and where to read them when replaying.
static void *logged_bytes(const char *call, uint64_t detail, size_t size, bool is_text) {
    uint64_t kind = hash_mix(hash_text(call), detail), signature = hash_mix(kind, size);
    if (journal_is_revising)
        return revise(call, kind, size, is_text);
    mapped_changes_pass(signature);
    if (journal_mode == JOURNAL_RECORDING)
        return journal_write(signature, size);
    struct reader result;
    locks_replay();
    if (!journal_read(signature, &result))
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

// A call that succeeds leaves no entry.
int call_log_error(int error, const char *call) {
    enum { DETAIL_OF_ERROR = 0x6572726f };
    uint64_t kind = hash_mix(hash_text(call), DETAIL_OF_ERROR),
             signature = hash_mix(kind, sizeof error);
    struct reader old;
    if (journal_mode == JOURNAL_REPLAYING && journal_read_if_next(signature, &old))
        return *READER_TAKE(&old, int);
    if (!error || team_blames_failure(error))
        return error;
    logger->forgo("rank %d got an error from %s", job.rank, call);
    if (journal_is_revising)
        journal_match(call, kind, sizeof error, false, &old);
    void *logged =
        journal_mode == JOURNAL_RECORDING ? journal_write(signature, sizeof error) : NULL;
    if (logged)
        memcpy(logged, &error, sizeof error);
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
        locks_replay();
        return !journal_read_empty_poll();
    }
    if (journal_mode == JOURNAL_RECORDING && !found)
        journal_write_empty_poll();
    return found;
}
