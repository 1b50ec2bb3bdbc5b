// Open MPI's bindings for Fortran reach into its objects, so these take their place. They are made
// from functions.txt, and call the entry points of C. MPICH's own do the same, and stay.
#include "entry/fortran_bindings.h"

#ifdef OPEN_MPI

#include "base/buffer.h"
#include "job/mpi_lock.h"
#include "mpi/fortran.h"

#include <string.h>

// Fortran knows these constants by their addresses.
extern MPI_Fint mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_status_ignore_,
    mpi_fortran_statuses_ignore_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_;

typedef int (*rank_ranges)[3];

_Static_assert(_Generic((MPI_Fint)0, int: true, default: false), "integers are passed as they are");

static void *buffer_in_c(void *buffer) {
    return buffer == &mpi_fortran_in_place_ ? MPI_IN_PLACE
           : buffer == &mpi_fortran_bottom_ ? MPI_BOTTOM
                                            : buffer;
}

static MPI_Status *status_in_c(void *status) {
    return status == &mpi_fortran_status_ignore_ || status == &mpi_fortran_statuses_ignore_
               ? MPI_STATUS_IGNORE
               : status;
}

static int *weights_in_c(int *weights) {
    return weights == &mpi_fortran_unweighted_      ? MPI_UNWEIGHTED
           : weights == &mpi_fortran_weights_empty_ ? MPI_WEIGHTS_EMPTY
                                                    : weights;
}

static size_t without_blanks(const char *text, size_t length) {
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

static char *text_in_c(struct buffer *copy, const char *text, size_t length) {
    for (; length && *text == ' '; length--)
        text++;
    buffer_print(copy, "%.*s", (int)without_blanks(text, length), text);
    return copy->data;
}

// A call may leave its result as it was.
static char *room_for_text(struct buffer *room, const char *text, size_t length) {
    char *bytes = buffer_extend(room, length + MPI_MAX_LIBRARY_VERSION_STRING + MPI_MAX_PORT_NAME);
    *(char *)mempcpy(bytes, text, length) = '\0';
    return bytes;
}

static void text_in_fortran(char *to, size_t length, const char *text) {
    size_t used = strnlen(text, length);
    memset(mempcpy(to, text, used), ' ', length - used);
}

static void count_from_one(MPI_Fint *indices, int count) {
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] != MPI_UNDEFINED;
}

static MPI_Datatype *list_types(const MPI_Fint *numbers, int count) {
    HOLDING_MPI_LOCK;
    return fortran_list_types(numbers, count);
}

static void release_types(MPI_Datatype *types, int error, MPI_Request request) {
    HOLDING_MPI_LOCK;
    fortran_release_types(types, error ? MPI_REQUEST_NULL : request);
}

static void list_requests(MPI_Request *requests, const MPI_Fint *numbers, int count) {
    for (int i = 0; i < count; i++)
        requests[i] = MPI_Request_f2c(numbers[i]);
}

// A request stays what it is, or becomes null.
static void number_requests(MPI_Fint *numbers, const MPI_Request *requests, int count) {
    for (int i = 0; i < count; i++)
        if (requests[i] == MPI_REQUEST_NULL)
            numbers[i] = MPI_Request_c2f(MPI_REQUEST_NULL);
}

static void number_types(MPI_Fint *numbers, const MPI_Datatype *types, int count) {
    for (int i = 0; i < count; i++)
        if (types[i])
            numbers[i] = MPI_Type_c2f(types[i]);
}

// The lengths that functions.txt names.
#define COUNT (*count)
#define INCOUNT (*incount)
#define MAX_DATATYPES (*max_datatypes)
#define PEERS fortran_peers(MPI_Comm_f2c(*comm))
#define PEERS_SENT_TO (sendbuf == &mpi_fortran_in_place_ ? 0 : PEERS)
#define SOURCES fortran_sources(MPI_Comm_f2c(*comm))
#define DESTINATIONS fortran_destinations(MPI_Comm_f2c(*comm))

// The steps before the call, and after it. Each argument that needs any is passed as c_NAME.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define TAKE_HANDLE(Kind, name)                                                                    \
    __typeof__(MPI_##Kind##_f2c(0)) given_##name = MPI_##Kind##_f2c(*name), c_##name = given_##name;
#define GIVE_HANDLE(Kind, name)                                                                    \
    if (c_##name != given_##name)                                                                  \
        *name = MPI_##Kind##_c2f(c_##name);
#define TAKE_TEXT(name)                                                                            \
    SCOPED_BUFFER(name##_copy);                                                                    \
    const char *c_##name = text_in_c(&name##_copy, name, name##_length);
#define TAKE_STRING(name)                                                                          \
    SCOPED_BUFFER(name##_room);                                                                    \
    char *c_##name = room_for_text(&name##_room, name, name##_length);
#define GIVE_STRING(name) text_in_fortran(name, name##_length, c_##name);
#define TAKE_REQUESTS(name, length)                                                                \
    MPI_Request c_##name[length > 0 ? length : 1];                                                 \
    list_requests(c_##name, name, length);
#define GIVE_REQUESTS(name, length) number_requests(name, c_##name, length);
#define TAKE_TYPES(name, length) MPI_Datatype *c_##name = list_types(name, length);
#define RELEASE_TYPES(name, request) release_types(c_##name, error, request);
#define ROOM_FOR_TYPES(name, length)                                                               \
    MPI_Datatype c_##name[length > 0 ? length : 1];                                                \
    memset((void *)c_##name, 0, sizeof c_##name);
#define GIVE_TYPES(name, length) number_types(name, c_##name, length);
#define GIVE_INDICES(name, length) count_from_one(name, length);

#define FORTRAN(binding, function, parameters, before, arguments, after)                           \
    BINDING(binding) parameters {                                                                  \
        before int error = function arguments;                                                     \
        after set_ierror(ierror, error);                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include "mpi_fortran.inc"

// The forms whose result is a type(c_ptr).
ALSO_NAMED(mpi_alloc_mem_cptr_, mpi_alloc_mem_);
ALSO_NAMED(mpi_win_allocate_cptr_, mpi_win_allocate_);
ALSO_NAMED(mpi_win_allocate_shared_cptr_, mpi_win_allocate_shared_);
ALSO_NAMED(mpi_win_shared_query_cptr_, mpi_win_shared_query_);

BINDING(mpi_init)(MPI_Fint *ierror) {
    set_ierror(ierror, MPI_Init(NULL, NULL));
}

BINDING(mpi_init_thread)(const MPI_Fint *required, MPI_Fint *provided, MPI_Fint *ierror) {
    set_ierror(ierror, MPI_Init_thread(NULL, NULL, *required, provided));
}

BINDING_OF(double, mpi_wtime)(void) {
    return MPI_Wtime();
}

// Only mpi_f08 has a place for the address.
RESIL_EXPORT void mpi_buffer_detach_f08_(void *address, MPI_Fint *size, MPI_Fint *ierror) {
    set_ierror(ierror, MPI_Buffer_detach(address, size));
}

RESIL_EXPORT void mpi_buffer_detach_(void *unused, MPI_Fint *size, MPI_Fint *ierror) {
    mpi_buffer_detach_f08_((void *)&unused, size, ierror);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
// C counts the null, and Fortran does not.
BINDING(mpi_info_get_string)(const MPI_Fint *info, const char *key, MPI_Fint *length, char *value,
                             MPI_Fint *flag, MPI_Fint *ierror, size_t key_length,
                             size_t value_length) {
    TAKE_TEXT(key)
    TAKE_STRING(value)
    int room = *length ? *length + 1 : 0;
    set_ierror(ierror, MPI_Info_get_string(MPI_Info_f2c(*info), c_key, &room, c_value, flag));
    GIVE_STRING(value)
    *length = *flag ? room - 1 : *length;
}
#endif

// MPI 3 removed these, whose addresses are default integers.

BINDING(mpi_address)(void *location, MPI_Fint *address, MPI_Fint *ierror) {
    MPI_Aint wide = 0;
    set_ierror(ierror, MPI_Get_address(buffer_in_c(location), &wide));
    *address = (MPI_Fint)wide;
}

#define BOUND_OF_TYPE(binding, bound)                                                              \
    BINDING(binding)(const MPI_Fint *type, MPI_Fint *result, MPI_Fint *ierror) {                   \
        MPI_Aint lower = 0, extent = 0;                                                            \
        set_ierror(ierror, MPI_Type_get_extent(MPI_Type_f2c(*type), &lower, &extent));             \
        *result = (MPI_Fint)(bound);                                                               \
    }
BOUND_OF_TYPE(mpi_type_lb, lower)
BOUND_OF_TYPE(mpi_type_ub, lower + extent)
BOUND_OF_TYPE(mpi_type_extent, extent)

static MPI_Aint *widen(struct buffer *wide, const MPI_Fint *addresses, int count) {
    for (int i = 0; i < count; i++)
        BUFFER_PUSH(wide, MPI_Aint, addresses[i]);
    return BUFFER_AT(wide, MPI_Aint, 0);
}

BINDING(mpi_type_hvector)(MPI_Fint *count, MPI_Fint *length, const MPI_Fint *stride, MPI_Fint *old,
                          MPI_Fint *type, MPI_Fint *ierror) {
    mpi_type_create_hvector_(count, length, &(MPI_Aint){*stride}, old, type, ierror);
}

BINDING(mpi_type_hindexed)(MPI_Fint *count, MPI_Fint *lengths, const MPI_Fint *displacements,
                           MPI_Fint *old, MPI_Fint *type, MPI_Fint *ierror) {
    SCOPED_BUFFER(wide);
    mpi_type_create_hindexed_(count, lengths, widen(&wide, displacements, *count), old, type,
                              ierror);
}

BINDING(mpi_type_struct)(MPI_Fint *count, MPI_Fint *lengths, const MPI_Fint *displacements,
                         MPI_Fint *old, MPI_Fint *type, MPI_Fint *ierror) {
    SCOPED_BUFFER(wide);
    mpi_type_create_struct_(count, lengths, widen(&wide, displacements, *count), old, type, ierror);
}

ALSO_NAMED(mpi_errhandler_set_, mpi_comm_set_errhandler_);
ALSO_NAMED(mpi_errhandler_get_, mpi_comm_get_errhandler_);

#endif
