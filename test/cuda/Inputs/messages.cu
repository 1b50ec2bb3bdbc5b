// Gives MPI buffers on the GPU: in set-up, in the loop, across its head, and in a second loop.
#include "checked.h"

constexpr int count = 20000;

__device__ double halo[count];

__global__ void mix(double *values, const double *first, const double *second, double added) {
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        values[i] = 0.25 * (values[i] + first[i] + second[(i + 1) % count]) + added + i % 5;
}

static double *zeros() {
    double *values;
    CHECK(cudaMalloc(&values, count * sizeof *values));
    CHECK(cudaMemset(values, 0, count * sizeof *values));
    return values;
}

static void mix_now(double *values, const double *first, const double *second, double added) {
    mix<<<1, 32>>>(values, first, second, added);
    CHECK(cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = own_rank(), right = (rank + 1) % rank_count(),
        left = (rank + rank_count() - 1) % rank_count();
    double *values = zeros(), *sums = zeros(), *early = zeros(), *variable;
    CHECK(cudaGetSymbolAddress((void **)&variable, halo));
    MPI_Datatype every_other;
    MPI_Type_vector(50, 1, 2, MPI_DOUBLE, &every_other);
    MPI_Type_commit(&every_other);
    mix_now(values, sums, early, rank);
    MPI_Bcast(values, count / 2, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Sendrecv(values, count, MPI_DOUBLE, right, 0, variable, count, MPI_DOUBLE, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double first = total_of(variable, count);

#pragma resil loop
    for (int step = 0; step < 6; step++)
        mix_now(values, variable, sums, couple(step));

    MPI_Request request;
    MPI_Irecv(early, 16, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, &request);
    MPI_Send(values, 16, MPI_DOUBLE, right, 1, MPI_COMM_WORLD);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Sendrecv(values, count, MPI_DOUBLE, right, 0, variable, count, MPI_DOUBLE, left, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(values, 1, every_other, left, 2, variable + 1, 1, every_other, right, 2,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(values, sums, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        mix_now(values, variable, sums, rank);
        mix_now(values, early, early, step);
        MPI_Irecv(early, 16, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, &request);
        MPI_Send(values, 16, MPI_DOUBLE, right, 1, MPI_COMM_WORLD);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return finish(first + total_of(values, count) + total_of(early, count));
}
