#include "store/erasure.h"

#include "store/vectors.h"

#include "store/blocks.h"

#include <isa-l/erasure_code.h>
#include <string.h>

enum { CELLS = ERASURE_MOST_MEMBERS * ERASURE_MOST_MEMBERS };

// Any rows of a Cauchy matrix can be inverted, which is not so for a Vandermonde matrix.
void erasure_derive(struct code code, const int *known, int wanted, struct formula *formula) {
    size_t data = (size_t)erasure_data(code);
    unsigned char matrix[CELLS], rows[CELLS], inverse[CELLS], factors[ERASURE_MOST_MEMBERS] = {0};
    gf_gen_cauchy1_matrix(matrix, code.members, (int)data);
    for (size_t i = 0; i < data; i++)
        memcpy(rows + i * data, matrix + (size_t)known[i] * data, data);
    gf_invert_matrix(rows, inverse, (int)data);
    for (size_t source = 0; source < data; source++)
        for (size_t i = 0; i < data; i++)
            factors[source] ^=
                gf_mul(matrix[(size_t)wanted * data + i], inverse[i * data + source]);
    formula->sources = (int)data;
    ec_init_tables((int)data, 1, factors, formula->tables);
}

void erasure_apply(const struct formula *formula, const char *sources, char *result) {
    unsigned char *inputs[ERASURE_MOST_MEMBERS], *output = (unsigned char *)result;
    for (int i = 0; i < formula->sources; i++)
        inputs[i] = (unsigned char *)sources + (size_t)i * BLOCK_BYTES;
    ec_encode_data(BLOCK_BYTES, formula->sources, 1, (unsigned char *)formula->tables, inputs,
                   &output);
    vectors_clear();
}
