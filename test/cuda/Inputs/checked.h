// What the programs of these tests share.
#ifndef RESIL_CUDA_INPUTS_CHECKED_H
#define RESIL_CUDA_INPUTS_CHECKED_H

#include "../../support/coupling.h"

#include <cstdlib>
#include <vector>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (int error = (int)(call)) {                                                             \
            fprintf(stderr, "line %d: error %d from %s\n", __LINE__, error, #call);                \
            exit(3);                                                                               \
        }                                                                                          \
    } while (0)

inline double total_of(const double *on_device, size_t count) {
    std::vector<double> values(count);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(values.data(), on_device, count * sizeof(double), cudaMemcpyDefault));
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i] * (double)(1 + i % 7);
    return total;
}

#endif
