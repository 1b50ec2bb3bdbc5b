// A derived datatype as plain bytes, and back.
#ifndef RESIL_MPI_RECIPES_H
#define RESIL_MPI_RECIPES_H

#include "base/buffer.h"

#include <mpi.h>

void recipe_write(struct buffer *recipe, MPI_Datatype type);
// The result is not committed.
MPI_Datatype recipe_build(struct reader *recipe);

// Frees a type unless it is predefined.
void recipe_free_type(MPI_Datatype type);

#endif
