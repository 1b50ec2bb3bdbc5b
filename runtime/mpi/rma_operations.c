#include "mpi/rma_operations.h"

#include "mpi/datatypes.h"
#include "mpi/dynamic_windows.h"
#include "mpi/errors.h"
#include "mpi/recipes.h"

#include <stdlib.h>
#include <string.h>

static const char call[] = "a one-sided access";

void rma_operations_write(struct buffer *bytes, struct rma_operation operation, MPI_Datatype type,
                          struct reader data) {
    static struct buffer recipe;
    recipe.size = 0;
    recipe_write(&recipe, real_type(type), NULL);
    buffer_append(bytes, &operation, sizeof operation);
    buffer_append_sized(bytes, recipe.data, recipe.size);
    buffer_append_sized(bytes, data.at, data.left);
}

// This may run inside any MPI call, so it must not unwind.
static void check(int error) {
    if (error != MPI_SUCCESS)
        errors_raise(MPI_ERRORS_ARE_FATAL, NULL, error, call);
}

// As with a message, the buffer may be larger than the data. MPI_Unpack does not allow that.
static void unpack(struct reader packed, void *to, int count, MPI_Datatype type) {
    MPI_Count size;
    PMPI_Type_size_x(type, &size);
    if (packed.left && packed.left >= (size_t)(size * count))
        check(PMPI_Unpack(packed.at, (int)packed.left, &(int){0}, to, count, type, MPI_COMM_SELF));
    else if (packed.left)
        check(PMPI_Sendrecv(packed.at, (int)packed.left, MPI_PACKED, 0, 0, to, count, type, 0, 0,
                            MPI_COMM_SELF, MPI_STATUS_IGNORE));
}

void rma_operations_take_answer(const struct access *access, const struct buffer *answers,
                                int *position) {
    struct reader bytes = {access->operation, access->size};
    const struct rma_operation *operation = READER_TAKE(&bytes, struct rma_operation);
    struct reader recipe = reader_take_sized(&bytes);
    MPI_Datatype type = recipe_build(&recipe);
    int size;
    PMPI_Type_size(type, &size);
    recipe_free_type(type);
    struct reader answer = {answers->data + *position, (size_t)size * (size_t)operation->count};
    *position += (int)answer.left;
    unpack(answer, access->result.buffer, access->result.count, real_type(access->result.type));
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
    datatype_pack(&scratch, target, call);
    unpack(packed, given, count, element);
    unpack(reader_of(&scratch), own, count, element);
    check(PMPI_Reduce_local(given, own, count, element, op));
    scratch.size = 0;
    datatype_pack(&scratch, output_of(own, count, element), call);
    unpack(reader_of(&scratch), target.buffer, target.count, target.type);
    buffer_release(&scratch);
    free(given);
}

static void check_bounds(const struct window *window, const struct rma_operation *operation,
                         MPI_Datatype type) {
    MPI_Aint lower, stride, first, extent;
    PMPI_Type_get_extent(type, &lower, &stride);
    PMPI_Type_get_true_extent(type, &first, &extent);
    first += operation->displacement * window->unit;
    MPI_Aint end = first + (operation->count - 1) * stride + extent;
    bool fits =
        window->flavor == MPI_WIN_FLAVOR_DYNAMIC
            ? dynamic_window_holds(window, (struct range){(char *)first, (size_t)(end - first)})
            : first >= 0 && end <= window->size;
    check(fits || !operation->count ? MPI_SUCCESS : MPI_ERR_RMA_RANGE);
}

static void carry_out(const struct window *window, struct reader *operations,
                      struct buffer *answers) {
    const struct rma_operation *operation = READER_TAKE(operations, struct rma_operation);
    struct reader recipe = reader_take_sized(operations), data = reader_take_sized(operations);
    MPI_Datatype element = recipe_element(recipe), type = recipe_build(&recipe);
    if (!recipe_is_predefined(type))
        PMPI_Type_commit(&type);
    check_bounds(window, operation, type);
    uintptr_t start = (uintptr_t)window->base + (uintptr_t)(operation->displacement * window->unit);
    struct output target = output_of((void *)start, operation->count, type);
    if (operation->wants_answer)
        datatype_pack(answers, target, call);
    MPI_Op op = PMPI_Op_f2c(operation->op);
    if (operation->compares) {
        data.left /= 2;
        op = memcmp(target.buffer, data.at + data.left, data.left) == 0 ? MPI_REPLACE : MPI_NO_OP;
    }
    if (op == MPI_REPLACE)
        unpack(data, target.buffer, target.count, type);
    else if (op != MPI_NO_OP)
        accumulate(data, target, element, op);
    recipe_free_type(type);
}

void rma_operations_carry_out(const struct window *window, struct reader operations,
                              struct buffer *answers) {
    while (operations.left)
        carry_out(window, &operations, answers);
}

struct rma_call rma_operations_unpack(struct reader *operations, int target) {
    const struct rma_operation *operation = READER_TAKE(operations, struct rma_operation);
    struct reader recipe = reader_take_sized(operations), data = reader_take_sized(operations);
    // A put or a get may mix several types.
    bool is_atomic = operation->manner != RMA_PLAIN;
    MPI_Datatype element = is_atomic ? recipe_element(recipe) : MPI_BYTE,
                 type = recipe_build(&recipe);
    if (!recipe_is_predefined(type))
        PMPI_Type_commit(&type);
    int size, element_size;
    MPI_Aint lower, extent;
    PMPI_Type_size(type, &size);
    PMPI_Type_size(element, &element_size);
    PMPI_Type_get_extent(element, &lower, &extent);
    int given = (int)(data.left / (size_t)element_size),
        held = (int)((int64_t)size * operation->count / element_size);
    char *memory = checked_calloc((size_t)given + (size_t)held + 1, (size_t)extent);
    unpack(data, memory, given, element);
    struct rma_call rma_call = {.data = output_of(memory, given, element),
                                .target = target,
                                .displacement = operation->displacement,
                                .count = operation->count,
                                .type = type,
                                .op = PMPI_Op_f2c(operation->op),
                                .is_atomic = is_atomic};
    if (operation->compares)
        rma_call.expected = output_of(memory + extent, 1, element);
    if (operation->wants_answer)
        rma_call.result = output_of(memory + given * extent, held, element);
    return rma_call;
}

void rma_operations_conclude(const struct rma_call *rma_call, struct buffer *answers) {
    if (rma_call->result.type)
        datatype_pack(answers, rma_call->result, call);
    recipe_free_type(rma_call->type);
    free(rma_call->data.buffer);
}

int rma_operations_receive(MPI_Message *message, const MPI_Status *status, struct buffer *bytes) {
    int size;
    PMPI_Get_count(status, MPI_BYTE, &size);
    bytes->size = 0;
    return PMPI_Mrecv(buffer_extend(bytes, (size_t)size), size, MPI_BYTE, message,
                      MPI_STATUS_IGNORE);
}
