// Rank 0 has an array on the GPU, and each iteration changes a share of it. It prints the seconds
// that one copy of the array to pinned memory takes, and those of each pause between iterations.
//
//   device BYTES SHARE ITERATIONS SECONDS_OF_AN_ITERATION
#include "../cuda/Inputs/checked.h"

#include <algorithm>

__global__ void change(double *values, size_t count, double step) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += blockDim.x * gridDim.x)
        values[i] = step + 1.0 / (double)(i + 1);
}

static double seconds_to_copy(const double *values, size_t bytes) {
    void *pinned;
    double times[5];
    CHECK(cudaMallocHost(&pinned, bytes));
    for (double &time : times) {
        double start = MPI_Wtime();
        CHECK(cudaMemcpy(pinned, values, bytes, cudaMemcpyDeviceToHost));
        time = MPI_Wtime() - start;
    }
    CHECK(cudaFreeHost(pinned));
    std::sort(times, times + 5);
    return times[2];
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    size_t count = own_rank() ? 1 : (size_t)atof(argv[1]) / sizeof(double);
    size_t changed = (size_t)((double)count * atof(argv[2]));
    double *values, end = 0;
    CHECK(cudaMalloc(&values, count * sizeof *values));
    change<<<1024, 256>>>(values, count, -1);
    double copy = seconds_to_copy(values, count * sizeof *values);
    if (own_rank() == 0)
        printf("copy %f\n", copy);
#pragma resil loop
    for (int step = 0; step < atoi(argv[3]); step++) {
        double start = MPI_Wtime();
        if (own_rank() == 0 && step)
            printf("pause %f\n", start - end);
        change<<<1024, 256>>>(values, changed, step);
        CHECK(cudaDeviceSynchronize());
        for (int goes_on = 1; goes_on;) {
            goes_on = MPI_Wtime() - start < atof(argv[4]);
            MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
        }
        end = MPI_Wtime();
    }
    MPI_Finalize();
}
