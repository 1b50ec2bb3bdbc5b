// The forms for large counts, which end in _c. Each makes ints of its arguments, and calls the
// ordinary wrapper.
#include "mpi/datatypes.h"
#include "mpi/requests.h"
#include "mpi/topologies.h"

#include <limits.h>

#if HAS_LARGE_COUNTS

enum { MOST_OF_A_KIND = 4 };

// What the ordinary call has needed, to be given up after it.
struct narrowing {
    const char *call;
    MPI_Datatype types[MOST_OF_A_KIND];
    int *lists[MOST_OF_A_KIND];
    int type_count, list_count;
    const MPI_Request *request;
    void *wide_result; // an MPI_Count or an MPI_Aint
    int result;
};

static int narrow(const struct narrowing *narrowing, MPI_Count value) {
    if (value > INT_MAX || value < INT_MIN)
        report_fatal(
            "%s was given %lld, and Resil's limit for this count or displacement is 2^31 - 1; "
            "use a larger datatype, or several calls",
            narrowing->call, (long long)value);
    return (int)value;
}

static int narrow_elements(struct narrowing *narrowing, MPI_Count count, MPI_Datatype *type) {
    if (count <= INT_MAX || *type == MPI_DATATYPE_NULL)
        return count < 0 ? -1 : (int)(count & INT_MAX);
    MPI_Type_contiguous_c(count, *type, type);
    narrowing->types[narrowing->type_count++] = *type;
    return 1;
}

static const int *narrow_list(struct narrowing *narrowing, const MPI_Count *values, int length) {
    int *list = heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, (size_t)length * sizeof *list + 1, 0);
    for (int i = 0; i < length; i++)
        list[i] = narrow(narrowing, values[i]);
    return narrowing->lists[narrowing->list_count++] = list;
}

static int conclude(struct narrowing *narrowing, int error) {
    const struct request *request =
        narrowing->request && !error ? request_of(*narrowing->request, narrowing->call) : NULL;
    for (int i = 0; i < narrowing->type_count; i++)
        datatype_release(narrowing->types[i]);
    for (int i = 0; i < narrowing->list_count; i++)
        if (request)
            request_keep(request, narrowing->lists[i]);
        else
            heap_free(narrowing->lists[i]);
    if (narrowing->wide_result)
        *(MPI_Count *)narrowing->wide_result = narrowing->result;
    return error;
}

// The lengths that functions.txt names. A list that MPI ignores on this rank has none.
#define OF_COMM COMM_OR_RAISE(comm, __func__)
#define MEMBERS OF_COMM->size
#define PEERS comm_peers(OF_COMM)
#define PEERS_SENT_TO (sendbuf == MPI_IN_PLACE ? 0 : PEERS)
#define PEERS_OF_ROOT (root == (OF_COMM->remote_size ? MPI_ROOT : OF_COMM->rank) ? PEERS : 0)
#define SOURCES topology_sources(OF_COMM)
#define DESTINATIONS topology_destinations(OF_COMM)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define NARROW(name) int narrow_##name = narrow(&narrowing, name);
#define NARROW_ELEMENTS(name, type) int narrow_##name = narrow_elements(&narrowing, name, &type);
#define NARROW_LIST(name, length) const int *narrow_##name = narrow_list(&narrowing, name, length);
#define NARROW_RESULT(name)                                                                        \
    int *narrow_##name = &narrowing.result;                                                        \
    narrowing.wide_result = name;
#define KEEP_LISTS_WITH(name) narrowing.request = name;

#define NARROWED(name, parameters, arguments, steps)                                               \
    int name##_c parameters {                                                                      \
        IN_RUNTIME;                                                                                \
        struct narrowing narrowing = {.call = __func__};                                           \
        steps;                                                                                     \
        return conclude(&narrowing, name arguments);                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "mpi_narrowed.inc"

#endif
