// A derived datatype as plain bytes, and back.
#ifndef RESIL_MPI_RECIPES_H
#define RESIL_MPI_RECIPES_H

#include "base/buffer.h"

#include <mpi.h>

// Unless `address_places` is null, it gets the offset in `recipe` of each MPI_Aint, as a size_t.
void recipe_write(struct buffer *recipe, MPI_Datatype type, struct buffer *address_places);
// The result is not committed.
MPI_Datatype recipe_build(struct reader *recipe);

// The first predefined type that the recipe is made of.
MPI_Datatype recipe_element(struct reader recipe);

// How many arguments of each kind have made a type.
struct envelope {
    MPI_Count integers, addresses, counts, types;
    int combiner;
};

struct envelope recipe_envelope(MPI_Datatype type);

bool recipe_is_named(MPI_Datatype type);
// Also the types that stand for Fortran's kinds.
bool recipe_is_predefined(MPI_Datatype type);

// Frees a type unless it is predefined.
void recipe_free_type(MPI_Datatype type);

#endif
