// A logged collective, which a survivor makes again for the ranks that have gone back. Only MPI's
// own algorithm gives them the same rounding. The survivor's result goes to scratch memory, and
// shows whether they have given the same input.
#ifndef RESIL_LOCAL_GHOSTS_H
#define RESIL_LOCAL_GHOSTS_H

#include "local/logbook.h"
#include "mpi/collectives.h"

// Copies the arguments and the input into the log, as an operation's data. Null if they do not fit.
void *ghost_save(const struct collective *call, const struct comm *comm);
const struct collective *ghost_call(const struct operation *operation);
struct collective_sizes ghost_sizes(const struct operation *operation);
uint64_t ghost_input_checksum(const struct operation *operation);

// An interrupted call may have overwritten an input that was given in place.
void ghost_restore_input(const struct operation *operation);

enum ghost_result { GHOST_OK, GHOST_FAILED, GHOST_DIFFERS, GHOST_NO_ROOM };

// For one that the program has completed. A non-blocking one must then be finished.
enum ghost_result ghost_start(const struct operation *operation);
enum ghost_result ghost_finish(const struct operation *operation);
// After a failure: lets go of it, if it has been started.
void ghost_abandon(const struct operation *operation);

#endif
