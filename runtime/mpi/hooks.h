// How the layers above see the program's traffic and its failures. entry/ sets these before any
// constructor of the program runs.
#ifndef RESIL_MPI_HOOKS_H
#define RESIL_MPI_HOOKS_H

#include "base/report.h"

#include <mpi.h>
#include <stdint.h>

struct collective;
struct comm;
struct making;
struct message;
struct output;
struct request;

struct failure_handler {
    // Repairs the job, and unwinds the program from `call`.
    __attribute__((noreturn)) void (*recover)(const char *call);
    // For call_is_interrupted, while messages are logged.
    bool (*recover_in_place)(int error);
    // For a call that would communicate, during a rollback that could not unwind at once.
    void (*go_on_unwinding)(void);
};

extern struct failure_handler failure_handler;

// Unless it is null, each call that communicates gives it some time.
extern void (*background_work)(void);

enum message_log_mode {
    MESSAGE_LOG_OFF,
    MESSAGE_LOG_RECORDING,
    MESSAGE_LOG_WAITING,     // a survivor, until the others have caught up
    MESSAGE_LOG_CATCHING_UP, // a rank that has gone back, until the next checkpoint
};

extern enum message_log_mode message_log_mode;

// What a call has found: for a completion, the number of requests and their indices; for a probe, 1
// and the source. With `count` 0 it has found nothing.
struct outcome {
    int count;
    int value_count;
    const int *values;
};

// While the log is recording, these add to it. On a rank that catches up they compare with the
// survivors' receipts, and choose as the first run did. While `message_log_mode` is off, a
// wrapper may skip those that only report.
struct message_logger {
    // Something has happened that cannot be replayed. That holds until the next checkpoint.
    void (*forgo)(const char *format, ...) PRINTF_LIKE(1);
    // Waits for the end of a local recovery. Returns false if a repair is due.
    bool (*await)(void);

    // Returns false if the message has been received already, and must be dropped.
    bool (*send)(struct request *send);
    // Numbers a receive that has just been started, and returns the source to ask MPI for.
    int (*choose_source)(struct request *receive);
    // The receive is given to MPI, and not answered from the checkpoint's messages.
    void (*post)(struct request *receive);
    void (*done)(const struct request *request);
    // For blocking calls that have no request, and only while the log is recording. The first comes
    // ahead of a send, and the others after a success.
    void (*prepare_send)(void);
    void (*sent)(const struct comm *comm, const struct output *data, int to, int tag);
    void (*received)(const struct comm *comm, const struct output *data, int tag,
                     const MPI_Status *status);
    void (*take)(const struct message *message);
    // A probe for `tag` has found a message.
    void (*probe)(const struct comm *comm, int tag, const MPI_Status *status);

    // Returns whether the call must come out as `outcome` says.
    bool (*recall_outcome)(uint64_t signature, struct outcome *outcome);
    // The recalled outcome does not fit the call.
    void (*note_other_call)(void);
    void (*note_outcome)(uint64_t signature, struct outcome outcome);

    // Returns the operation's number, or 0.
    uint32_t (*begin_collective)(const char *name, const struct comm *comm,
                                 const struct collective *call);
    // These are for a blocking one. The first returns whether MPI is to be left out.
    bool (*recall_result)(const char *name, const struct comm *comm, const struct collective *call);
    void (*end_collective)(uint32_t number, const struct collective *call);
    void (*restore_input)(uint32_t number);

    // Before and after a split or a dup. `made` is null on a rank that is no member.
    void (*begin_making)(void);
    void (*end_making)(const struct comm *parent, struct making making, const struct comm *made);
    void (*free_comm)(const struct comm *comm);
    // Frees a real datatype, once no logged collective can need it.
    void (*free_type)(MPI_Datatype *real);
};

extern const struct message_logger *logger;

#endif
