#include "mpi/reductions.h"

#include "mpi/datatypes.h"

// MPI passes no context, so each function needs a relay of its own.
// clang-format off
#define EIGHT(X, row) X(row, 0) X(row, 1) X(row, 2) X(row, 3) X(row, 4) X(row, 5) X(row, 6) X(row, 7)
#define SIXTY_FOUR(X, a, b, c, d, e, f, g, h)                                                      \
    EIGHT(X, a) EIGHT(X, b) EIGHT(X, c) EIGHT(X, d) EIGHT(X, e) EIGHT(X, f) EIGHT(X, g) EIGHT(X, h)
#define EACH_RELAY(X)                                                                              \
    SIXTY_FOUR(X, 0, 1, 2, 3, 4, 5, 6, 7) SIXTY_FOUR(X, 8, 9, 10, 11, 12, 13, 14, 15)
// clang-format on

enum { RELAYS = 128 };

typedef void large_function(void *in, void *in_out, MPI_Count *count, MPI_Datatype *type);

static struct reduction {
    MPI_User_function *function;
    int traits;
} reductions[RELAYS];

static void reduce(struct reduction reduction, void *in, void *in_out, int count,
                   MPI_Datatype real) {
    MPI_Datatype type = datatypes_handle_of(real);
    if (reduction.traits & OP_HAS_LARGE_COUNT)
        ((large_function *)(void (*)(void))reduction.function)(in, in_out, &(MPI_Count){count},
                                                               &type);
    else if (reduction.traits & OP_IS_OF_FORTRAN)
        reduction.function(in, in_out, &count, (void *)&(MPI_Fint){MPI_Type_c2f(type)});
    else
        reduction.function(in, in_out, &count, &type);
}

#define DEFINE(row, column)                                                                        \
    static void relay_##row##_##column(void *in, void *in_out, int *count, MPI_Datatype *real) {   \
        reduce(reductions[8 * (row) + (column)], in, in_out, *count, *real);                       \
    }
EACH_RELAY(DEFINE) // NOLINT(readability-non-const-parameter): MPI's signature

#define LIST(row, column) relay_##row##_##column,
static MPI_User_function *const relays[RELAYS] = {EACH_RELAY(LIST)};

MPI_User_function *reductions_relay(MPI_User_function *function, int traits) {
    for (int i = 0; i < RELAYS; i++)
        if (!reductions[i].function || reductions[i].function == function) {
            reductions[i] = (struct reduction){function, traits};
            return relays[i];
        }
    report_fatal("the program reduces with over %d different functions of its own, which is "
                 "Resil's limit",
                 RELAYS);
}
