// One-sided communication between fences. Open MPI's windows do not survive a death, so accesses
// are kept in the saved heap and carried out at the next fence, through the protected collectives.
#include "mpi/datatypes.h"
#include "mpi/parcels.h"
#include "mpi/recipes.h"

#include <stdlib.h>
#include <string.h>

// On the way to its target, the recipe of the target's type and the packed data follow, each sized.
struct order {
    MPI_Aint displacement;
    int count;
    MPI_Fint op; // MPI_REPLACE for a put, MPI_NO_OP for a get
};

struct access {
    struct access *next;
    struct output result; // of a get
    int target;
    size_t size;
    char order[];
};

struct window {
    struct comm *comm;
    char *base;
    struct access *first;
    struct access *last;
    MPI_Aint size;
    int unit;
    int flavor;
};

static struct window *window_of(MPI_Win handle, const char *call) {
    if (!heap_contains(handle))
        report_fatal("%s was given an invalid window", call);
    return (struct window *)handle;
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info hints, MPI_Comm comm,
                   MPI_Win *handle) {
    (void)hints;
    struct window *window = HEAP_NEW(struct window, size, 0);
    *window = (struct window){.comm = comm_hold(comm_of(comm, __func__)),
                              .base = base,
                              .size = size,
                              .unit = unit,
                              .flavor = MPI_WIN_FLAVOR_CREATE};
    *handle = (MPI_Win)window;
    return MPI_Barrier(comm);
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info hints, MPI_Comm comm, void *base,
                     MPI_Win *handle) {
    MPI_Alloc_mem(size, hints, base);
    int error = MPI_Win_create(*(void **)base, size, unit, hints, comm, handle);
    window_of(*handle, __func__)->flavor = MPI_WIN_FLAVOR_ALLOCATE;
    return error;
}

int MPI_Win_free(MPI_Win *handle) {
    IN_RUNTIME;
    struct window *window = window_of(*handle, __func__);
    int error = MPI_Barrier(comm_handle(window->comm));
    if (window->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        MPI_Free_mem(window->base);
    comm_release(window->comm);
    heap_free(window);
    *handle = MPI_WIN_NULL;
    return error;
}

int MPI_Win_get_group(MPI_Win handle, MPI_Group *group) {
    return MPI_Comm_group(comm_handle(window_of(handle, __func__)->comm), group);
}

int MPI_Win_get_attr(MPI_Win handle, int key, void *value, int *found) {
    static int model = MPI_WIN_SEPARATE;
    struct window *window = window_of(handle, __func__);
    *found = true;
    *(void **)value = key == MPI_WIN_BASE            ? (void *)window->base
                      : key == MPI_WIN_SIZE          ? (void *)&window->size
                      : key == MPI_WIN_DISP_UNIT     ? &window->unit
                      : key == MPI_WIN_CREATE_FLAVOR ? &window->flavor
                                                     : &model;
    return MPI_SUCCESS;
}

static int add_access(const char *call, struct output origin, int target, MPI_Aint displacement,
                      int count, MPI_Datatype type, MPI_Op op, MPI_Win handle) {
    IN_RUNTIME;
    static struct buffer order, part;
    struct window *window = window_of(handle, call);
    if (target == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (target < 0 || target >= window->comm->size || heap_contains(op))
        call_check(heap_contains(op) ? MPI_ERR_OP : MPI_ERR_RANK, NULL, call);
    order.size = part.size = 0;
    BUFFER_PUSH(&order, struct order, displacement, count, PMPI_Op_c2f(op));
    recipe_write(&part, real_type(type), NULL);
    buffer_append_sized(&order, part.data, part.size);
    part.size = 0;
    if (op != MPI_NO_OP)
        datatype_pack(&part, origin, call);
    buffer_append_sized(&order, part.data, part.size);

    struct access *access = heap_allocate_for_runtime(
        HEAP_TRAFFIC_ZONE, sizeof *access + order.size, offsetof(struct access, result.count));
    *access = (struct access){.target = target, .size = order.size};
    memcpy(access->order, order.data, order.size);
    if (op == MPI_NO_OP)
        access->result = output_of(origin.buffer, origin.count, datatype_hold(origin.type));
    *(window->last ? &window->last->next : &window->first) = access;
    window->last = access;
    return MPI_SUCCESS;
}

#define ACCESS(name, Data, op, ...)                                                                \
    int name(Data data, int origin_count, MPI_Datatype origin_type, int target,                    \
             MPI_Aint displacement, int count, MPI_Datatype type, __VA_ARGS__) {                   \
        return add_access(__func__, output_of((void *)data, origin_count, origin_type), target,    \
                          displacement, count, type, op, window);                                  \
    }

ACCESS(MPI_Put, const void *, MPI_REPLACE, MPI_Win window)
ACCESS(MPI_Get, void *, MPI_NO_OP, MPI_Win window)
ACCESS(MPI_Accumulate, const void *, op, MPI_Op op, MPI_Win window)

static void unpack(struct reader packed, void *to, int count, MPI_Datatype type) {
    if (packed.left)
        call_check(
            PMPI_Unpack(packed.at, (int)packed.left, &(int){0}, to, count, type, MPI_COMM_SELF),
            NULL, "MPI_Win_fence");
}

// Combines the packed data with what the window has, as two arrays of the type's one element.
static void accumulate(struct reader packed, struct output target, MPI_Datatype element,
                       MPI_Op op) {
    int size;
    MPI_Aint lower, extent;
    PMPI_Type_size(element, &size);
    PMPI_Type_get_extent(element, &lower, &extent);
    int count = (int)(packed.left / (size_t)size);
    char *given = checked_calloc(2 * (size_t)count, (size_t)extent), *own = given + count * extent;
    struct buffer scratch = {0};
    datatype_pack(&scratch, target, "MPI_Accumulate");
    unpack(packed, given, count, element);
    unpack(reader_of(&scratch), own, count, element);
    call_check(PMPI_Reduce_local(given, own, count, element, op), NULL, "MPI_Accumulate");
    scratch.size = 0;
    datatype_pack(&scratch, output_of(own, count, element), "MPI_Accumulate");
    unpack(reader_of(&scratch), target.buffer, target.count, target.type);
    buffer_release(&scratch);
    free(given);
}

static void check_bounds(const struct window *window, const struct order *order,
                         MPI_Datatype type) {
    MPI_Aint lower, stride, first, extent;
    PMPI_Type_get_extent(type, &lower, &stride);
    PMPI_Type_get_true_extent(type, &first, &extent);
    first += order->displacement * window->unit;
    if (order->count && (first < 0 || first + (order->count - 1) * stride + extent > window->size))
        call_check(MPI_ERR_RMA_RANGE, NULL, "MPI_Win_fence");
}

// Appends the answer, if it is a get.
static void carry_out(const struct window *window, struct reader *orders, struct buffer *answers) {
    const struct order *order = READER_TAKE(orders, struct order);
    struct reader recipe = reader_take_sized(orders), data = reader_take_sized(orders);
    MPI_Datatype element = recipe_element(recipe), type = recipe_build(&recipe);
    PMPI_Type_commit(&type);
    check_bounds(window, order, type);
    struct output target =
        output_of(window->base + order->displacement * window->unit, order->count, type);
    MPI_Op op = PMPI_Op_f2c(order->op);
    if (op == MPI_NO_OP)
        datatype_pack(answers, target, "MPI_Get");
    else if (op == MPI_REPLACE)
        unpack(data, target.buffer, target.count, type);
    else
        accumulate(data, target, element, op);
    recipe_free_type(type);
}

static void send_orders(const struct window *window, struct parcels *out, struct parcels *in) {
    parcels_empty(out, window->comm->size);
    for (const struct access *access = window->first; access; access = access->next)
        parcels_grow(out, access->target, access->size);
    parcels_lay_out(out, window->comm->size);
    for (const struct access *access = window->first; access; access = access->next)
        parcels_fill(out, access->target, access->order, access->size);
    parcels_lay_out(out, window->comm->size);
    parcels_exchange(window->comm, out, in);
}

static void take_answers(struct window *window, struct parcels *in) {
    while (window->first) {
        struct access *access = window->first;
        struct output result = access->result;
        if (result.type && job.phase != PHASE_UNWINDING)
            call_check(PMPI_Unpack(in->bytes.data, (int)in->bytes.size,
                                   &in->offsets[access->target], result.buffer, result.count,
                                   real_type(result.type), MPI_COMM_SELF),
                       NULL, "MPI_Get");
        datatype_release(result.type);
        window->first = access->next;
        heap_free(access);
    }
    window->last = NULL;
}

// Origins are served by rank, so sums come out the same in every run.
int MPI_Win_fence(int assertions, MPI_Win handle) {
    IN_RUNTIME;
    (void)assertions;
    static struct parcels out, in;
    struct window *window = window_of(handle, __func__);
    int ranks = window->comm->size;
    send_orders(window, &out, &in);
    parcels_empty(&out, ranks);
    for (int origin = 0; origin < ranks; origin++) {
        size_t before = out.bytes.size;
        struct reader orders = {in.bytes.data + in.offsets[origin], (size_t)in.sizes[origin]};
        while (orders.left)
            carry_out(window, &orders, &out.bytes);
        parcels_grow(&out, origin, out.bytes.size - before);
    }
    parcels_lay_out(&out, ranks);
    parcels_exchange(window->comm, &out, &in);
    take_answers(window, &in);
    return MPI_SUCCESS;
}
