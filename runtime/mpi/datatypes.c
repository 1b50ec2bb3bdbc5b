#include "mpi/datatypes.h"

#include "mpi/addresses.h"
#include "mpi/attributes.h"
#include "mpi/hooks.h"
#include "mpi/recipes.h"
#include "mpi/reductions.h"

#include <stdlib.h>
#include <string.h>

struct op_recipe {
    MPI_User_function *function;
    int commutes;
};

// A displacement in a recipe that a restore must relocate.
struct moving {
    struct moving *next;
    struct distance distance;
    size_t place;
};

struct datatype {
    struct moving *moving;
    size_t holds;
    size_t size;
    char recipe[];
};

static struct map types = MAP_OF(MPI_Datatype), ops = MAP_OF(MPI_Op);
static struct map handles_of_types = MAP_OF(MPI_Datatype);

static void *live_object(any_handle handle, const char *kind) {
    struct block block;
    if (!heap_find(handle_object(handle), &block))
        report_fatal("the program has used %s after freeing it", kind);
    return block.start;
}

MPI_Datatype datatypes_realize(MPI_Datatype handle) {
    bool is_new;
    MPI_Datatype *real = map_insert(&types, (uintptr_t)handle, &is_new);
    if (is_new) {
        struct datatype *type = live_object(handle, "a datatype");
        for (const struct moving *moving = type->moving; moving; moving = moving->next)
            *(MPI_Aint *)(type->recipe + moving->place) =
                (MPI_Aint)moving->distance.to - (MPI_Aint)moving->distance.from;
        *real = recipe_build(&(struct reader){type->recipe, type->size});
        PMPI_Type_commit(real);
        *(MPI_Datatype *)map_insert(&handles_of_types, (uintptr_t)*real, NULL) = handle;
    }
    return *real;
}

MPI_Datatype datatypes_handle_of(MPI_Datatype real) {
    const MPI_Datatype *handle = map_find(&handles_of_types, (uintptr_t)real);
    return handle ? *handle : real;
}

MPI_Op datatypes_realize_op(MPI_Op handle) {
    bool is_new;
    MPI_Op *real = map_insert(&ops, (uintptr_t)handle, &is_new);
    if (is_new) {
        const struct op_recipe *recipe = live_object(handle, "an operation");
        PMPI_Op_create(reductions_relay(recipe->function), recipe->commutes, real);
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
    map_release(&handles_of_types);
    map_release(&ops);
}

// Replaces the real type that a constructor has just made by a handle.
static int adopt(int error, MPI_Datatype *handle, const char *call) {
    if (error)
        return call_raise(error, NULL, call);
    struct buffer recipe = {0}, places = {0};
    recipe_write(&recipe, *handle, &places);
    recipe_free_type(*handle);
    struct datatype *type = HEAP_NEW(struct datatype, holds, recipe.size);
    type->holds = 1;
    type->size = recipe.size;
    memcpy(type->recipe, recipe.data, recipe.size);
    BUFFER_EACH(&places, const size_t, place) {
        struct distance distance;
        if (!addresses_explain(*(MPI_Aint *)(recipe.data + *place), &distance, call))
            continue;
        struct moving *moving = HEAP_NEW(struct moving, place, 0);
        *moving = (struct moving){type->moving, distance, *place};
        type->moving = moving;
    }
    buffer_release(&places);
    buffer_release(&recipe);
    *handle = handle_for(type);
    return MPI_SUCCESS;
}

MPI_Datatype datatype_hold(MPI_Datatype handle) {
    if (handle_is_own(handle))
        ((struct datatype *)handle_object(handle))->holds++;
    return handle;
}

void datatype_release(MPI_Datatype handle) {
    struct datatype *type = handle_is_own(handle) ? handle_object(handle) : NULL;
    if (!type || --type->holds)
        return;
    MPI_Datatype *real = map_find(&types, (uintptr_t)handle);
    if (real)
        map_remove(&handles_of_types, (uintptr_t)*real);
    if (real && !job_has_finished())
        logger->free_type(real);
    map_remove(&types, (uintptr_t)handle);
    for (struct moving *next; type->moving; type->moving = next) {
        next = type->moving->next;
        heap_free(type->moving);
    }
    heap_free(type);
}

int datatype_pack(struct buffer *packed, struct output elements, const char *call) {
    MPI_Datatype type = real_type(elements.type);
    int size, used = 0;
    call_check(PMPI_Pack_size(elements.count, type, MPI_COMM_SELF, &size), NULL, call);
    PMPI_Pack(elements.buffer, elements.count, type, buffer_extend(packed, (size_t)size), size,
              &used, MPI_COMM_SELF);
    packed->size -= (size_t)(size - used);
    return used;
}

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

CONSTRUCTOR(Type_create_darray,
            (int ranks, int rank, int dimensions, const int sizes[], const int ways[],
             const int blocks[], const int grid[], int order),
            (ranks, rank, dimensions, sizes, ways, blocks, grid, order))

int MPI_Type_dup(MPI_Datatype old, MPI_Datatype *type) {
    IN_RUNTIME;
    int error = adopt(PMPI_Type_dup(real_type(old), type), type, __func__);
    if (error || !(error = attributes_copy(old, *type)))
        return error;
    MPI_Type_free(type);
    return call_raise(error, NULL, __func__);
}

int MPI_Type_create_resized(MPI_Datatype old, MPI_Aint lower, MPI_Aint extent, MPI_Datatype *type) {
    if (call_is_from_mpi(CALLER))
        return PMPI_Type_create_resized(old, lower, extent, type);
    IN_RUNTIME;
    return adopt(PMPI_Type_create_resized(real_type(old), lower, extent, type), type, __func__);
}

int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint offsets[],
                           const MPI_Datatype members[], MPI_Datatype *type) {
    IN_RUNTIME;
    MPI_Datatype *reals = real_types(members, count > 0 ? count : 0);
    int error = PMPI_Type_create_struct(count, lengths, offsets, reals, type);
    free((void *)reals);
    return adopt(error, type, __func__);
}

int MPI_Type_get_contents(MPI_Datatype type, int integer_room, int address_room, int type_room,
                          int integers[], MPI_Aint addresses[], MPI_Datatype parts[]) {
    IN_RUNTIME;
    int integer_count, address_count, type_count, combiner;
    int error = PMPI_Type_get_contents(real_type(type), integer_room, address_room, type_room,
                                       integers, addresses, parts);
    if (error)
        return call_raise(error, NULL, __func__);
    PMPI_Type_get_envelope(real_type(type), &integer_count, &address_count, &type_count, &combiner);
    for (int i = 0; i < type_count; i++)
        if (!recipe_is_predefined(parts[i]))
            adopt(MPI_SUCCESS, &parts[i], __func__);
    return MPI_SUCCESS;
}

// A real type is committed when it is made.
int MPI_Type_commit(MPI_Datatype *type) {
    return call_check_local(*type == MPI_DATATYPE_NULL ? MPI_ERR_TYPE : MPI_SUCCESS, __func__);
}

int MPI_Type_free(MPI_Datatype *type) {
    IN_RUNTIME;
    if (!handle_is_own(*type))
        return call_raise(MPI_ERR_TYPE, NULL, __func__);
    int error = attributes_clear(*type);
    if (error)
        return call_raise(error, NULL, __func__);
    datatype_release(*type);
    *type = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op) {
    struct op_recipe *recipe = HEAP_NEW(struct op_recipe, commutes, 0);
    *recipe = (struct op_recipe){function, commutes != 0};
    *op = handle_for(recipe);
    return MPI_SUCCESS;
}

MPI_Op datatypes_copy_op(MPI_Op handle) {
    const struct op_recipe *recipe = handle_is_own(handle) ? handle_object(handle) : NULL;
    if (recipe)
        MPI_Op_create(recipe->function, recipe->commutes, &handle);
    return handle;
}

int MPI_Op_free(MPI_Op *op) {
    IN_RUNTIME;
    if (!handle_is_own(*op))
        return call_raise(MPI_ERR_OP, NULL, __func__);
    MPI_Op *real = map_find(&ops, (uintptr_t)*op);
    if (real && !job_has_finished())
        PMPI_Op_free(real);
    map_remove(&ops, (uintptr_t)*op);
    heap_free(handle_object(*op));
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}
