// Its device code has three things that cannot be saved, and its argument names one more.
#include "checked.h"

#include <cstring>
#include <dlfcn.h>
#include <new>

struct shape {
    __device__ virtual int corners() { return 4; }
};

__managed__ int shared_count;

__global__ void allocate(void **place) {
    *place = malloc(sizeof(shape));
    new (place + 1) shape;
}

// It is only named as CUDA's functions are.
extern "C" int cudaSolveOwnProblem(int);

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const char *wish = argc > 1 ? argv[1] : "";
    double value = cudaSolveOwnProblem(1), *block;
    MPI_Win window;
    CHECK(cudaMalloc(&block, sizeof *block));
    if (strcmp(wish, "managed") == 0)
        cudaMallocManaged(&block, sizeof *block);
    if (strcmp(wish, "graph") == 0)
        cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    if (strcmp(wish, "driver") == 0)
        dlopen("libcuda.so.1", RTLD_LAZY);
    if (strcmp(wish, "window") == 0)
        MPI_Win_create(block, sizeof *block, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value);
    return finish(value);
}
