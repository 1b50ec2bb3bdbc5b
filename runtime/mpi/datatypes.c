#include "mpi/datatypes.h"

#include "mpi/addresses.h"
#include "mpi/attributes.h"
#include "mpi/fortran.h"
#include "mpi/hooks.h"
#include "mpi/recipes.h"
#include "mpi/reductions.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct op_recipe {
    MPI_User_function *function;
    int traits;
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

// A reduction asks for these from inside MPI, where its thread may not have the runtime's lock.
static struct map handles_of_types = MAP_OF(MPI_Datatype);
static pthread_mutex_t lock_of_handles = PTHREAD_MUTEX_INITIALIZER;

// A null handle removes the entry.
static void set_handle_of(MPI_Datatype real, MPI_Datatype handle) {
    pthread_mutex_lock(&lock_of_handles);
    if (handle == MPI_DATATYPE_NULL)
        map_remove(&handles_of_types, (uintptr_t)real);
    else
        *(MPI_Datatype *)map_insert(&handles_of_types, (uintptr_t)real, NULL) = handle;
    pthread_mutex_unlock(&lock_of_handles);
}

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
        set_handle_of(*real, handle);
    }
    return *real;
}

MPI_Datatype datatypes_handle_of(MPI_Datatype real) {
    pthread_mutex_lock(&lock_of_handles);
    const MPI_Datatype *found = map_find(&handles_of_types, (uintptr_t)real);
    MPI_Datatype handle = found ? *found : real;
    pthread_mutex_unlock(&lock_of_handles);
    return handle;
}

MPI_Op datatypes_realize_op(MPI_Op handle) {
    bool is_new;
    MPI_Op *real = map_insert(&ops, (uintptr_t)handle, &is_new);
    if (is_new) {
        const struct op_recipe *recipe = live_object(handle, "an operation");
        PMPI_Op_create(reductions_relay(recipe->function, recipe->traits & ~OP_COMMUTES),
                       recipe->traits & OP_COMMUTES, real);
    }
    return *real;
}

MPI_Datatype *real_types(const MPI_Datatype *handles, size_t count) {
    MPI_Datatype *reals = checked_calloc(count, sizeof(MPI_Datatype));
    for (size_t i = 0; i < count; i++)
        reals[i] = real_type(handles[i]);
    return reals;
}

void datatypes_forget_real(void) {
    size_t cursor = 0;
    for (MPI_Datatype *real; (real = map_next(&types, &cursor));)
        recipe_free_type(*real);
    cursor = 0;
    for (MPI_Op *real; (real = map_next(&ops, &cursor));)
        PMPI_Op_free(real);
    map_release(&types);
    map_release(&handles_of_types);
    map_release(&ops);
}

int datatype_adopt(int error, MPI_Datatype *handle, const char *call) {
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
        set_handle_of(*real, MPI_DATATYPE_NULL);
    if (real && !job_has_finished() && !recipe_is_predefined(*real))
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

int MPI_Type_dup(MPI_Datatype old, MPI_Datatype *type) {
    IN_RUNTIME;
    int error = datatype_adopt(PMPI_Type_dup(real_type(old), type), type, __func__);
    if (error || !(error = attributes_copy(old, *type)))
        return error;
    MPI_Type_free(type);
    return call_raise(error, NULL, __func__);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define CREATE_STRUCT(name, Count, Offset)                                                         \
    int name(Count count, const Count lengths[], const Offset offsets[],                           \
             const MPI_Datatype members[], MPI_Datatype *type) {                                   \
        IN_RUNTIME;                                                                                \
        MPI_Datatype *reals = real_types(members, count > 0 ? (size_t)count : 0);                  \
        int error = P##name(count, lengths, offsets, reals, type);                                 \
        free((void *)reals);                                                                       \
        return datatype_adopt(error, type, __func__);                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

CREATE_STRUCT(MPI_Type_create_struct, int, MPI_Aint)

static int adopt_parts(int error, MPI_Datatype type, MPI_Datatype parts[], const char *call) {
    if (error)
        return call_raise(error, NULL, call);
    for (MPI_Count i = 0, count = recipe_envelope(real_type(type)).types; i < count; i++)
        if (!recipe_is_named(parts[i]))
            datatype_adopt(MPI_SUCCESS, &parts[i], call);
    return MPI_SUCCESS;
}

int MPI_Type_get_contents(MPI_Datatype type, int integer_room, int address_room, int type_room,
                          int integers[], MPI_Aint addresses[], MPI_Datatype parts[]) {
    IN_RUNTIME;
    // Open MPI reads all of the room, set or not.
    MPI_Count count = type == MPI_DATATYPE_NULL ? 0 : recipe_envelope(real_type(type)).types;
    int error = PMPI_Type_get_contents(real_type(type), integer_room, address_room,
                                       type_room < count ? type_room : (int)count, integers,
                                       addresses, parts);
    return adopt_parts(error, type, parts, __func__);
}

#if HAS_LARGE_COUNTS
CREATE_STRUCT(MPI_Type_create_struct_c, MPI_Count, MPI_Count)

int MPI_Type_get_contents_c(MPI_Datatype type, MPI_Count integer_room, MPI_Count address_room,
                            MPI_Count count_room, MPI_Count type_room, int integers[],
                            MPI_Aint addresses[], MPI_Count counts[], MPI_Datatype parts[]) {
    IN_RUNTIME;
    int error = PMPI_Type_get_contents_c(real_type(type), integer_room, address_room, count_room,
                                         type_room, integers, addresses, counts, parts);
    return adopt_parts(error, type, parts, __func__);
}
#endif

// MPI 3 has removed these, and old programs use them where an MPI still has them.
#undef MPI_Type_extent
#undef MPI_Type_lb
#undef MPI_Type_ub
int MPI_Type_extent(MPI_Datatype type, MPI_Aint *extent);
int MPI_Type_lb(MPI_Datatype type, MPI_Aint *lower);
int MPI_Type_ub(MPI_Datatype type, MPI_Aint *upper);

int MPI_Type_extent(MPI_Datatype type, MPI_Aint *extent) {
    return MPI_Type_get_extent(type, &(MPI_Aint){0}, extent);
}

int MPI_Type_lb(MPI_Datatype type, MPI_Aint *lower) {
    return MPI_Type_get_extent(type, lower, &(MPI_Aint){0});
}

int MPI_Type_ub(MPI_Datatype type, MPI_Aint *upper) {
    MPI_Aint lower = 0, extent = 0;
    int error = MPI_Type_get_extent(type, &lower, &extent);
    *upper = lower + extent;
    return error;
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

static int create_op(struct op_recipe recipe, MPI_Op *op) {
    struct op_recipe *kept = HEAP_NEW(struct op_recipe, traits, 0);
    *kept = recipe;
    *op = handle_for(kept);
    return MPI_SUCCESS;
}

int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op) {
    return create_op((struct op_recipe){function, commutes ? OP_COMMUTES : 0}, op);
}

void fortran_adopt_op(MPI_Op op) {
    ((struct op_recipe *)handle_object(op))->traits |= OP_IS_OF_FORTRAN;
}

#if HAS_LARGE_COUNTS
int MPI_Op_create_c(MPI_User_function_c *function, int commutes, MPI_Op *op) {
    return create_op((struct op_recipe){(MPI_User_function *)(void (*)(void))function,
                                        OP_HAS_LARGE_COUNT | (commutes ? OP_COMMUTES : 0)},
                     op);
}
#endif

MPI_Op datatypes_copy_op(MPI_Op handle) {
    const struct op_recipe *recipe = handle_is_own(handle) ? handle_object(handle) : NULL;
    if (recipe)
        create_op(*recipe, &handle);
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
