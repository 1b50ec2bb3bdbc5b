#include "vector.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

struct vector {
    size_t length;
    double *data;
};

static FILE *history;

struct vector *vector_create(void) {
    int rank;
    char name[32];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(name, sizeof name, "history-%d", rank);
    history = fopen(name, "w");
    return calloc(1, sizeof(struct vector));
}

void vector_resize(struct vector *vector, size_t length) {
    vector->data = realloc(vector->data, length * sizeof(double));
    vector->length = length;
}

size_t vector_length(const struct vector *vector) {
    return vector->length;
}

double *vector_data(const struct vector *vector) {
    return vector->data;
}

// A failure in the collective leaks the temporary, which must not count as changed state.
double vector_global_sum(const struct vector *vector) {
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double sum = 0, *sums = malloc((size_t)size * sizeof *sums);
    for (size_t i = 0; i < vector->length; i++)
        sum += vector->data[i];
    MPI_Allgather(&sum, 1, MPI_DOUBLE, sums, 1, MPI_DOUBLE, MPI_COMM_WORLD);
    for (sum = 0; size--;)
        sum += sums[size];
    free(sums);
    fprintf(history, "%zu %a\n", vector->length, sum);
    return sum;
}
