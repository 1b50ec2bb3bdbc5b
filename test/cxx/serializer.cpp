// A class around a library's handle, with the user's own serializer.
// RUN: rm -rf %t && mkdir %t && mpicc -shared -fPIC %S/../recover/Inputs/vector.c -o %t/libvector.so
// RUN: survive --opt -O2 --flags '-L%t -Wl,-rpath,%t -lvector' %t %s
#include "../support/coupling.h"

extern "C" {
#include "../recover/Inputs/vector.h"
}

#include <cstring>
#include <vector>

struct History {
    vector *handle = vector_create();

    void add(double value) {
        vector_resize(handle, vector_length(handle) + 1);
        vector_data(handle)[vector_length(handle) - 1] = value;
    }
};

size_t save(const History *history, void *bytes, size_t capacity) {
    size_t size = vector_length(history->handle) * sizeof(double);
    if (size && size <= capacity)
        std::memcpy(bytes, vector_data(history->handle), size);
    return size;
}

void load(History *history, const void *bytes, size_t size) {
    vector_resize(history->handle, size / sizeof(double));
    if (size)
        std::memcpy(vector_data(history->handle), bytes, size);
}

#pragma resil serialize(History, save, load)

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    History local;
    std::vector<History> many(3);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        local.add(value);
        many[step % 3].add(step);
        value = couple(vector_global_sum(local.handle) / 64 + vector_global_sum(many[1].handle));
    }
    return finish(value);
}
