#include "mpi/recipes.h"

#include "base/report.h"
#include "mpi/call.h"

#include <stdlib.h>

// The integers and the addresses follow, each after its length, and then a recipe for each type.
struct step {
    int combiner;
    int type_count; // for a predefined type, its Fortran handle, which is the same everywhere
};

// Marks the combiner of a type that was made with large counts. They take the addresses' place.
enum { LARGE = 1 << 20 };

_Static_assert(sizeof(MPI_Count) == sizeof(MPI_Aint), "one list holds either");

struct envelope recipe_envelope(MPI_Datatype type) {
    struct envelope envelope = {0};
#if HAS_LARGE_COUNTS
    PMPI_Type_get_envelope_c(type, &envelope.integers, &envelope.addresses, &envelope.counts,
                             &envelope.types, &envelope.combiner);
#else
    int integers, addresses, types;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &envelope.combiner);
    envelope = (struct envelope){integers, addresses, 0, types, envelope.combiner};
#endif
    return envelope;
}

bool recipe_is_named(MPI_Datatype type) {
    return recipe_envelope(type).combiner == MPI_COMBINER_NAMED;
}

bool recipe_is_predefined(MPI_Datatype type) {
    int combiner = recipe_envelope(type).combiner;
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

void recipe_free_type(MPI_Datatype type) {
    if (!recipe_is_predefined(type))
        PMPI_Type_free(&type);
}

static void get_contents(MPI_Datatype type, struct envelope room, int *integers,
                         MPI_Aint *addresses, MPI_Datatype *types) {
#if HAS_LARGE_COUNTS
    PMPI_Type_get_contents_c(type, room.integers, room.addresses, room.counts, room.types, integers,
                             addresses, (MPI_Count *)addresses, types);
#else
    PMPI_Type_get_contents(type, (int)room.integers, (int)room.addresses, (int)room.types, integers,
                           addresses, types);
#endif
}

void recipe_write(struct buffer *recipe, MPI_Datatype type, struct buffer *address_places) {
    struct envelope envelope = recipe_envelope(type);
    if (envelope.combiner == MPI_COMBINER_NAMED) {
        BUFFER_PUSH(recipe, struct step, envelope.combiner, PMPI_Type_c2f(type));
        return;
    }
    size_t address_count = (size_t)(envelope.addresses + envelope.counts);
    int *integers = checked_calloc((size_t)envelope.integers, sizeof *integers);
    MPI_Aint *addresses = checked_calloc(address_count, sizeof *addresses);
    MPI_Datatype *types = checked_calloc((size_t)envelope.types, sizeof(MPI_Datatype));
    get_contents(type, envelope, integers, addresses, types);
    BUFFER_PUSH(recipe, struct step, envelope.combiner | (envelope.counts ? LARGE : 0),
                (int)envelope.types);
    buffer_append_sized(recipe, integers, (size_t)envelope.integers * sizeof *integers);
    buffer_append_sized(recipe, addresses, address_count * sizeof *addresses);
    for (size_t i = address_count; address_places && i > 0; i--)
        BUFFER_PUSH(address_places, size_t, recipe->size - i * sizeof *addresses);
    for (int i = 0; i < envelope.types; i++) {
        recipe_write(recipe, types[i], address_places);
        recipe_free_type(types[i]);
    }
    free(integers);
    free(addresses);
    free((void *)types);
}

#if HAS_LARGE_COUNTS
static int combine_large(int combiner, const int *i, const MPI_Count *c, const MPI_Datatype *t,
                         MPI_Datatype *type) {
    switch (combiner) {
    case MPI_COMBINER_CONTIGUOUS:
        return PMPI_Type_contiguous_c(c[0], t[0], type);
    case MPI_COMBINER_VECTOR:
        return PMPI_Type_vector_c(c[0], c[1], c[2], t[0], type);
    case MPI_COMBINER_HVECTOR:
        return PMPI_Type_create_hvector_c(c[0], c[1], c[2], t[0], type);
    case MPI_COMBINER_INDEXED:
        return PMPI_Type_indexed_c(c[0], c + 1, c + 1 + c[0], t[0], type);
    case MPI_COMBINER_HINDEXED:
        return PMPI_Type_create_hindexed_c(c[0], c + 1, c + 1 + c[0], t[0], type);
    case MPI_COMBINER_INDEXED_BLOCK:
        return PMPI_Type_create_indexed_block_c(c[0], c[1], c + 2, t[0], type);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return PMPI_Type_create_hindexed_block_c(c[0], c[1], c + 2, t[0], type);
    case MPI_COMBINER_STRUCT:
        return PMPI_Type_create_struct_c(c[0], c + 1, c + 1 + c[0], t, type);
    case MPI_COMBINER_SUBARRAY:
        return PMPI_Type_create_subarray_c(i[0], c, c + i[0], c + 2 * i[0], i[1], t[0], type);
    case MPI_COMBINER_DARRAY: {
        const int *ways = i + 3, *blocks = ways + i[2], *grid = blocks + i[2];
        return PMPI_Type_create_darray_c(i[0], i[1], i[2], c, ways, blocks, grid, grid[i[2]], t[0],
                                         type);
    }
    case MPI_COMBINER_RESIZED:
        return PMPI_Type_create_resized_c(t[0], c[0], c[1], type);
    default:
        return MPI_ERR_TYPE;
    }
}
#endif

// The arguments lie as MPI_Type_get_contents gives them.
static int combine(int combiner, const int *i, const MPI_Aint *a, const MPI_Datatype *t,
                   MPI_Datatype *type) {
#if HAS_LARGE_COUNTS
    if (combiner & LARGE)
        return combine_large(combiner & ~LARGE, i, (const MPI_Count *)a, t, type);
#endif
    switch (combiner) {
    case MPI_COMBINER_F90_REAL:
        return PMPI_Type_create_f90_real(i[0], i[1], type);
    case MPI_COMBINER_F90_COMPLEX:
        return PMPI_Type_create_f90_complex(i[0], i[1], type);
    case MPI_COMBINER_F90_INTEGER:
        return PMPI_Type_create_f90_integer(i[0], type);
    case MPI_COMBINER_DUP:
        return PMPI_Type_dup(t[0], type);
    case MPI_COMBINER_CONTIGUOUS:
        return PMPI_Type_contiguous(i[0], t[0], type);
    case MPI_COMBINER_VECTOR:
        return PMPI_Type_vector(i[0], i[1], i[2], t[0], type);
    case MPI_COMBINER_HVECTOR:
        return PMPI_Type_create_hvector(i[0], i[1], a[0], t[0], type);
    case MPI_COMBINER_INDEXED:
        return PMPI_Type_indexed(i[0], i + 1, i + 1 + i[0], t[0], type);
    case MPI_COMBINER_HINDEXED:
        return PMPI_Type_create_hindexed(i[0], i + 1, a, t[0], type);
    case MPI_COMBINER_INDEXED_BLOCK:
        return PMPI_Type_create_indexed_block(i[0], i[1], i + 2, t[0], type);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return PMPI_Type_create_hindexed_block(i[0], i[1], a, t[0], type);
    case MPI_COMBINER_STRUCT:
        return PMPI_Type_create_struct(i[0], i + 1, a, t, type);
    case MPI_COMBINER_SUBARRAY: {
        const int *sizes = i + 1, *subsizes = sizes + i[0], *starts = subsizes + i[0];
        return PMPI_Type_create_subarray(i[0], sizes, subsizes, starts, starts[i[0]], t[0], type);
    }
    case MPI_COMBINER_DARRAY: {
        const int *sizes = i + 3, *ways = sizes + i[2], *blocks = ways + i[2],
                  *grid = blocks + i[2];
        return PMPI_Type_create_darray(i[0], i[1], i[2], sizes, ways, blocks, grid, grid[i[2]],
                                       t[0], type);
    }
    case MPI_COMBINER_RESIZED:
        return PMPI_Type_create_resized(t[0], a[0], a[1], type);
    default:
        return MPI_ERR_TYPE;
    }
}

MPI_Datatype recipe_build(struct reader *recipe) {
    const struct step *step = READER_TAKE(recipe, struct step);
    if (step->combiner == MPI_COMBINER_NAMED)
        return PMPI_Type_f2c(step->type_count);
    const int *integers = (const void *)reader_take_sized(recipe).at;
    const MPI_Aint *addresses = (const void *)reader_take_sized(recipe).at;
    MPI_Datatype *types = checked_calloc((size_t)step->type_count, sizeof(MPI_Datatype)), type;
    for (int i = 0; i < step->type_count; i++)
        types[i] = recipe_build(recipe);
    if (combine(step->combiner, integers, addresses, types, &type) != MPI_SUCCESS)
        report_fatal("a datatype with combiner %d cannot be made again; build it with the "
                     "constructors of MPI 3",
                     step->combiner);
    for (int i = 0; i < step->type_count; i++)
        recipe_free_type(types[i]);
    free((void *)types);
    return type;
}

MPI_Datatype recipe_element(struct reader recipe) {
    for (;;) {
        struct reader rest = recipe;
        const struct step *step = READER_TAKE(&recipe, struct step);
        if (step->combiner == MPI_COMBINER_NAMED || !step->type_count)
            return recipe_build(&rest);
        reader_take_sized(&recipe);
        reader_take_sized(&recipe);
    }
}
