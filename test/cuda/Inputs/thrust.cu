// A vector on the GPU that grows and is sorted, and a pointer to a function that is kept there.
#include "checked.h"

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

__device__ long twice(long value) {
    return 2 * value;
}

__device__ long thrice(long value) {
    return 3 * value;
}

__device__ long (*chosen)(long) = twice;

__global__ void choose(int step) {
    chosen = step % 3 ? twice : thrice;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    thrust::device_vector<long> keys(1000, own_rank());
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        size_t old = keys.size();
        long seed = (long)value;
        keys.resize(old + 50000);
        thrust::tabulate(keys.begin() + old, keys.end(),
                         [=] __device__(long i) { return chosen(i * 7919 + seed) % 10007; });
        thrust::sort(keys.begin(), keys.end());
        value = couple((double)(thrust::reduce(keys.begin(), keys.begin() + old) % 1000));
        choose<<<1, 1>>>(step);
    }
    CHECK(cudaDeviceSynchronize());
    return finish(value + (double)thrust::reduce(keys.begin(), keys.end()));
}
