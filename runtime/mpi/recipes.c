#include "mpi/recipes.h"

#include "base/report.h"

#include <stdlib.h>

// The integers and the addresses follow, each after its length, and then a recipe for each type.
struct step {
    int combiner;
    int type_count; // for a predefined type, its Fortran handle, which is the same everywhere
};

bool recipe_is_predefined(MPI_Datatype type) {
    int integers, addresses, types, combiner;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    return combiner == MPI_COMBINER_NAMED;
}

void recipe_free_type(MPI_Datatype type) {
    if (!recipe_is_predefined(type))
        PMPI_Type_free(&type);
}

void recipe_write(struct buffer *recipe, MPI_Datatype type, struct buffer *address_places) {
    int integer_count, address_count, type_count, combiner;
    PMPI_Type_get_envelope(type, &integer_count, &address_count, &type_count, &combiner);
    if (combiner == MPI_COMBINER_NAMED) {
        BUFFER_PUSH(recipe, struct step, combiner, PMPI_Type_c2f(type));
        return;
    }
    int *integers = checked_calloc((size_t)integer_count, sizeof *integers);
    MPI_Aint *addresses = checked_calloc((size_t)address_count, sizeof *addresses);
    MPI_Datatype *types = checked_calloc((size_t)type_count, sizeof(MPI_Datatype));
    PMPI_Type_get_contents(type, integer_count, address_count, type_count, integers, addresses,
                           types);
    BUFFER_PUSH(recipe, struct step, combiner, type_count);
    buffer_append_sized(recipe, integers, (size_t)integer_count * sizeof *integers);
    buffer_append_sized(recipe, addresses, (size_t)address_count * sizeof *addresses);
    for (int i = address_count; address_places && i > 0; i--)
        BUFFER_PUSH(address_places, size_t, recipe->size - (size_t)i * sizeof *addresses);
    for (int i = 0; i < type_count; i++) {
        recipe_write(recipe, types[i], address_places);
        recipe_free_type(types[i]);
    }
    free(integers);
    free(addresses);
    free((void *)types);
}

// The arguments lie as MPI_Type_get_contents gives them.
static int combine(int combiner, const int *i, const MPI_Aint *a, const MPI_Datatype *t,
                   MPI_Datatype *type) {
    switch (combiner) {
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
        report_fatal("a datatype with combiner %d cannot be made again", step->combiner);
    for (int i = 0; i < step->type_count; i++)
        recipe_free_type(types[i]);
    free((void *)types);
    return type;
}

MPI_Datatype recipe_element(struct reader recipe) {
    for (;;) {
        const struct step *step = READER_TAKE(&recipe, struct step);
        if (step->combiner == MPI_COMBINER_NAMED)
            return PMPI_Type_f2c(step->type_count);
        reader_take_sized(&recipe);
        reader_take_sized(&recipe);
    }
}
