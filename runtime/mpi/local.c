// Calls that involve no other process, and need only their handles translated.
#include "mpi/datatypes.h"
#include "mpi/info.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define TRANSLATE_TYPE(type) type = real_type(type);
#define TRANSLATE_OP(op) op = real_op(op);
#define TRANSLATE_INFO(info)                                                                       \
    REAL_INFO(real, info);                                                                         \
    info = real.handle;
#define TRANSLATE_COMM(comm)                                                                       \
    const struct comm *owner = COMM_OR_RAISE(comm, __func__);                                      \
    comm = MPI_COMM_SELF;

#define LOCAL(name, parameters, arguments, owner, steps)                                           \
    int name parameters {                                                                          \
        IN_RUNTIME;                                                                                \
        steps;                                                                                     \
        int error = P##name arguments;                                                             \
        return error ? call_raise(error, owner, __func__) : error;                                 \
    }

#define CONSTRUCTOR(name, parameters, arguments, steps)                                            \
    int name parameters {                                                                          \
        IN_RUNTIME;                                                                                \
        steps;                                                                                     \
        return datatype_adopt(P##name arguments, newtype, __func__);                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "mpi_local.inc"
