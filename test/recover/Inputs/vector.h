#include <stddef.h>

struct vector;

struct vector *vector_create(void);
void vector_resize(struct vector *vector, size_t length);
size_t vector_length(const struct vector *vector);
double *vector_data(const struct vector *vector);
double vector_global_sum(const struct vector *vector);
