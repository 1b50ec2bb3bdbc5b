// Keeps every kind of state on a GPU. Each feeds the result, and much is still under way at the
// head of the loop. The first argument is the factor that set-up gives the device.
#include "checked.h"

#include <cstring>
#include <utility>
#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#endif

constexpr int large = 150000, small = 100, nodes = 3;

struct node {
    node *next;
    double *values;
};

__device__ double counter = 5;
__device__ double history[small];
__constant__ double factor;

__global__ void mix(double *to, const double *from, int count, double added) {
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        to[i] = 0.5 * to[i] + factor * from[(i + 1) % count] + added;
}

__global__ void fill(double *values, int count, double first) {
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        values[i] = first + i % 11;
}

__global__ void count_up(double *on_host, double added) {
    counter = 0.5 * counter + added;
    *on_host += counter;
}

__global__ void walk(node *first, double added) {
    for (node *at = first; at; at = at->next)
        at->values[threadIdx.x] += added++;
}

static double *filled(int count, double first) {
    double *values;
    CHECK(cudaMalloc(&values, count * sizeof *values));
    fill<<<1, 32>>>(values, count, first);
    return values;
}

// Pointers held on the device, one of them to a __device__ variable.
static node *make_list(double *blocks[nodes]) {
    node *first = nullptr;
    for (int i = 0; i < nodes; i++) {
        if (i)
            blocks[i] = filled(small, i);
        else
            CHECK(cudaGetSymbolAddress((void **)&blocks[i], history));
        node own = {first, blocks[i]};
        CHECK(cudaMalloc(&first, sizeof own));
        CHECK(cudaMemcpy(first, &own, sizeof own, cudaMemcpyHostToDevice));
    }
    return first;
}

// Made in the loop, on its first use.
struct late_objects {
    cudaStream_t stream;
    cudaEvent_t events[2];
    double *pinned, *one;
#ifdef WITH_CUBLAS
    cublasHandle_t blas;
#endif
};

static late_objects *make_late_objects() {
    auto *late = new late_objects;
    CHECK(cudaStreamCreateWithFlags(&late->stream, cudaStreamNonBlocking));
    for (cudaEvent_t &event : late->events) {
        CHECK(cudaEventCreate(&event));
        CHECK(cudaEventRecord(event, late->stream));
    }
    CHECK(cudaMallocHost(&late->pinned, small * sizeof(double)));
    memset(late->pinned, 0, small * sizeof(double));
    late->one = filled(1, 1);
    CHECK(cudaFuncSetAttribute(fill, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 << 10));
#ifdef WITH_CUBLAS
    CHECK(cublasCreate(&late->blas));
    CHECK(cublasSetStream(late->blas, late->stream));
    CHECK(cublasSetPointerMode(late->blas, CUBLAS_POINTER_MODE_DEVICE));
#endif
    CHECK(cudaDeviceSynchronize());
    return late;
}

// Leaves a copy to pinned memory under way.
static double use_late_objects(late_objects *late, double *&ordered, int step) {
    while (cudaStreamQuery(late->stream) == cudaErrorNotReady)
        continue;
    double found = late->pinned[step % small], *next;
    float milliseconds;
    CHECK(cudaEventRecord(late->events[step % 2], late->stream));
    CHECK(cudaEventSynchronize(late->events[step % 2]));
    CHECK(cudaEventElapsedTime(&milliseconds, late->events[1 - step % 2], late->events[step % 2]));
    CHECK(cudaMallocAsync(&next, small * sizeof *next, late->stream));
    fill<<<1, 32, 60 << 10, late->stream>>>(next, small, step);
    mix<<<1, 32, 0, late->stream>>>(next, ordered, small, found / 8);
#ifdef WITH_CUBLAS
    CHECK(cublasDaxpy(late->blas, small / 2, late->one, next + small / 2, 1, next, 1));
#endif
    CHECK(cudaFreeAsync(std::exchange(ordered, next), late->stream));
    CHECK(cudaMemcpyAsync(late->pinned, ordered, small * sizeof(double), cudaMemcpyDeviceToHost,
                          late->stream));
    return found;
}

static double registered[512];

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double given = argc > 1 ? atof(argv[1]) : 0.25;
    CHECK(cudaMemcpyToSymbol(factor, &given, sizeof given));
    given = 0;
    CHECK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped));
    // Only a set-up that begins with the initial values gives the same again.
    count_up<<<1, 1>>>(registered, own_rank());
    double *now = filled(large, own_rank()), *next = filled(large, 1), *constant = filled(large, 2);
    double *growing = filled(small, 3), *ordered = filled(small, 4), *blocks[nodes], *rows,
           *too_large;
    double *scratch = filled(large, 0), value = couple(0);
    node *list = make_list(blocks);
    size_t pitch;
    CHECK(cudaMallocPitch(&rows, &pitch, small * sizeof *rows, 2));
    CHECK(cudaMemset(rows, 0, 2 * pitch));
    CHECK(cudaMalloc(&too_large, size_t{1} << 39) != cudaErrorMemoryAllocation ||
          cudaGetLastError() != cudaErrorMemoryAllocation);
    late_objects *late = nullptr;

#pragma resil loop skip(scratch[0 : large])
    for (int step = 0; step < STEPS; step++) {
        if (step == 5)
            late = make_late_objects();
        if (late)
            value += use_late_objects(late, ordered, step) / 64;
        double *grown = filled(small + step * step * 1000, value);
        mix<<<1, 32>>>(grown, growing, small, step);
        CHECK(cudaFree(std::exchange(growing, grown)));
        value = couple(value + registered[0] / 16);

        fill<<<1, 32>>>(scratch, large, step);
        mix<<<1, 32>>>(next, scratch, large, value);
        mix<<<1, 32>>>(rows + pitch / sizeof *rows, now, small, value);
        std::swap(now, next);
        walk<<<1, small>>>(list, value);
        count_up<<<1, 1>>>(registered, value);
        CHECK(cudaGetLastError());
    }

    value += total_of(now, large) + total_of(next, large) + total_of(constant, large) +
             total_of(growing, small) + total_of(ordered, small) +
             total_of(rows, 2 * pitch / sizeof *rows);
    for (double *block : blocks)
        value += total_of(block, small);
    CHECK(cudaFreeHost(late->pinned));
    CHECK(cudaHostUnregister(registered));
    return finish(value);
}
