// A logged collective, which a survivor makes again for the ranks that have gone back. Only MPI's
// own algorithm gives them the same rounding. The survivor's result goes to scratch memory, and
// shows whether they have given the same input.
#ifndef RESIL_MESSAGE_LOG_LOGGED_COLLECTIVES_H
#define RESIL_MESSAGE_LOG_LOGGED_COLLECTIVES_H

#include "message_log/message_log.h"
#include "mpi/collectives.h"

// Copies the arguments and the input into the log, as an operation's data. Null if they do not fit.
void *logged_collective_save(const struct collective *call, const struct comm *comm);
const struct collective *logged_collective_call(const struct operation *operation);
struct collective_sizes logged_collective_sizes(const struct operation *operation);
uint64_t logged_collective_input_checksum(const struct operation *operation);

// An interrupted call may have overwritten an input that was given in place.
void logged_collective_restore_input(const struct operation *operation);

enum logged_collective_result {
    LOGGED_COLLECTIVE_OK,
    LOGGED_COLLECTIVE_FAILED,
    LOGGED_COLLECTIVE_DIFFERS,
    LOGGED_COLLECTIVE_NO_ROOM
};

// For one that the program has completed. A non-blocking one must then be finished.
enum logged_collective_result logged_collective_start(const struct operation *operation);
enum logged_collective_result logged_collective_finish(const struct operation *operation);
// After a failure: lets go of it, if it has been started.
void logged_collective_abandon(const struct operation *operation);

#endif
