#include "mpi/datatypes.h"

#include "base/report.h"
#include "mpi/call.h"
#include "mpi/recipes.h"
#include "state/types.h"

#include <stdlib.h>
#include <string.h>

// Saved as an array of pointers, so that the function is relocated.
struct op_recipe {
    MPI_User_function *function;
    uintptr_t commutes;
};

static struct map types = MAP_OF(MPI_Datatype), ops = MAP_OF(MPI_Op);

static struct block recipe_of(const void *handle, const char *kind) {
    struct block block;
    if (!heap_find(handle, &block))
        report_fatal("the program has used %s after freeing it", kind);
    return block;
}

MPI_Datatype datatypes_realize(MPI_Datatype handle) {
    bool is_new;
    MPI_Datatype *real = map_insert(&types, (uintptr_t)handle, &is_new);
    if (is_new) {
        struct block recipe = recipe_of(handle, "a datatype");
        *real = recipe_build(&(struct reader){recipe.start, recipe.size});
        PMPI_Type_commit(real);
    }
    return *real;
}

MPI_Op datatypes_realize_op(MPI_Op handle) {
    bool is_new;
    MPI_Op *real = map_insert(&ops, (uintptr_t)handle, &is_new);
    if (is_new) {
        const struct op_recipe *recipe = (const void *)recipe_of(handle, "an operation").start;
        PMPI_Op_create(recipe->function, (int)recipe->commutes, real);
    }
    return *real;
}

MPI_Datatype *real_types(const MPI_Datatype *handles, int count) {
    MPI_Datatype *reals = checked_calloc((size_t)count, sizeof(MPI_Datatype));
    for (int i = 0; i < count; i++)
        reals[i] = real_type(handles[i]);
    return reals;
}

void datatypes_forget_real(void) {
    size_t cursor = 0;
    for (MPI_Datatype *real; (real = map_next(&types, &cursor));)
        PMPI_Type_free(real);
    cursor = 0;
    for (MPI_Op *real; (real = map_next(&ops, &cursor));)
        PMPI_Op_free(real);
    map_release(&types);
    map_release(&ops);
}

// Replaces the real type that a constructor has just made by a handle.
static int adopt(int error, MPI_Datatype *type, const char *call) {
    call_check(error, NULL, call);
    struct buffer recipe = {0};
    recipe_write(&recipe, *type);
    recipe_free_type(*type);
    *type = memcpy(heap_allocate_for_runtime(recipe.size, type_bytes->number), recipe.data,
                   recipe.size);
    buffer_release(&recipe);
    return MPI_SUCCESS;
}

#define UNWRAP(...) __VA_ARGS__
#define CONSTRUCTOR(name, parameters, arguments)                                                   \
    int MPI_##name(UNWRAP parameters, MPI_Datatype old, MPI_Datatype *type) {                      \
        IN_RUNTIME;                                                                                \
        return adopt(PMPI_##name(UNWRAP arguments, real_type(old), type), type, __func__);         \
    }

CONSTRUCTOR(Type_contiguous, (int count), (count))
CONSTRUCTOR(Type_vector, (int count, int length, int stride), (count, length, stride))
CONSTRUCTOR(Type_create_hvector, (int count, int length, MPI_Aint stride), (count, length, stride))
CONSTRUCTOR(Type_indexed, (int count, const int lengths[], const int offsets[]),
            (count, lengths, offsets))
CONSTRUCTOR(Type_create_hindexed, (int count, const int lengths[], const MPI_Aint offsets[]),
            (count, lengths, offsets))
CONSTRUCTOR(Type_create_indexed_block, (int count, int length, const int offsets[]),
            (count, length, offsets))
CONSTRUCTOR(Type_create_hindexed_block, (int count, int length, const MPI_Aint offsets[]),
            (count, length, offsets))
CONSTRUCTOR(Type_create_subarray,
            (int dimensions, const int sizes[], const int subsizes[], const int starts[],
             int order),
            (dimensions, sizes, subsizes, starts, order))

int MPI_Type_dup(MPI_Datatype old, MPI_Datatype *type) {
    IN_RUNTIME;
    return adopt(PMPI_Type_dup(real_type(old), type), type, __func__);
}

int MPI_Type_create_resized(MPI_Datatype old, MPI_Aint lower, MPI_Aint extent, MPI_Datatype *type) {
    IN_RUNTIME;
    return adopt(PMPI_Type_create_resized(real_type(old), lower, extent, type), type, __func__);
}

int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint offsets[],
                           const MPI_Datatype members[], MPI_Datatype *type) {
    IN_RUNTIME;
    MPI_Datatype *reals = real_types(members, count);
    int error = PMPI_Type_create_struct(count, lengths, offsets, reals, type);
    free((void *)reals);
    return adopt(error, type, __func__);
}

// Offsets this large are addresses, or distances between the stack, the heap and globals.
static bool is_far(MPI_Aint offset) {
    return labs(offset) > (MPI_Aint)1 << 36;
}

int MPI_Type_commit(MPI_Datatype *type) {
    IN_RUNTIME;
    MPI_Aint lower, extent;
    call_check(PMPI_Type_get_true_extent(real_type(*type), &lower, &extent), NULL, __func__);
    bool in_heap = heap_contains((void *)lower) && heap_contains((void *)(lower + extent));
    if (job_is_protected() && !in_heap && (is_far(lower) || is_far(extent)))
        report_fatal("MPI_Type_commit was given a datatype that holds addresses outside the heap, "
                     "which is not yet protected; use offsets within one object");
    return MPI_SUCCESS;
}

int MPI_Type_free(MPI_Datatype *type) {
    IN_RUNTIME;
    if (!heap_contains(*type))
        return call_check(MPI_ERR_TYPE, NULL, __func__);
    MPI_Datatype *real = map_find(&types, (uintptr_t)*type);
    if (real && !job.finished)
        PMPI_Type_free(real);
    map_remove(&types, (uintptr_t)*type);
    heap_free(*type);
    *type = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op) {
    struct op_recipe *recipe = heap_allocate_for_runtime(sizeof *recipe, type_pointer->number);
    *recipe = (struct op_recipe){function, commutes != 0};
    *op = (MPI_Op)recipe;
    return MPI_SUCCESS;
}

int MPI_Op_free(MPI_Op *op) {
    IN_RUNTIME;
    if (!heap_contains(*op))
        return call_check(MPI_ERR_OP, NULL, __func__);
    MPI_Op *real = map_find(&ops, (uintptr_t)*op);
    if (real && !job.finished)
        PMPI_Op_free(real);
    map_remove(&ops, (uintptr_t)*op);
    heap_free(*op);
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}
