// A shared library built without Resil calls MPI, writes a file, and keeps a vector in memory of
// its own.
// RUN: rm -rf %t && mkdir %t && mpicc -O2 -shared -fPIC %S/Inputs/vector.c -o %t/libvector.so
// DEFINE: %{link} = -L%t -Wl,-rpath,%t -lvector
//
// Where addresses cannot be fixed, a vector that only set-up changes needs nothing.
// RUN: random-addresses survive --opt -O2 --flags '%{link}' %t/constant %s
//
// One that changes in the loop is refused by name, long before a checkpoint is due...
// RUN: resilcc -DCHANGES %s %{link} -o %t/refused
// RUN: cd %t && not random-addresses resil run -n 2 --every 1000 %t/refused 2>&1 | FileCheck %s
// CHECK: resil: libvector.so changes its heap in the loop
// CHECK-NOT: {{resil:|^result}}
//
// ...until it has a serializer.
// RUN: random-addresses survive --cc gcc --opt -O2 --flags '-DCHANGES -DSERIALIZE %{link}' \
// RUN:   %t/serialized %s
// RUN: survive --cc clang --opt -O2 --flags '-DCHANGES -DSERIALIZE %{link}' %t/serialized %s
// RUN: grep loaded %t/serialized/clang-O2.err
#include "../support/coupling.h"
#include "Inputs/vector.h"

#include <string.h>

#ifdef SERIALIZE
size_t save_vector(const struct vector *vector, void *bytes, size_t capacity) {
    size_t size = vector_length(vector) * sizeof(double);
    if (size <= capacity)
        memcpy(bytes, vector_data(vector), size);
    return size;
}

void load_vector(struct vector *vector, const void *bytes, size_t size) {
    fputs("loaded\n", stderr);
    vector_resize(vector, size / sizeof(double));
    memcpy(vector_data(vector), bytes, size);
}

#pragma resil serialize(struct vector, save_vector, load_vector)
#endif

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    struct vector *vector = vector_create();
    vector_resize(vector, 1);
    vector_data(vector)[0] = couple(1);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = couple(value + vector_global_sum(vector) / 64);
#ifdef CHANGES
        vector_resize(vector, step + 2);
        vector_data(vector)[step + 1] = value;
#endif
    }
    return finish(value);
}
