// The wave equation on a periodic square, by leapfrog steps on GPUs. Each rank has a band of rows.
//
//   wave [COLUMNS [STEPS]]
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <mpi.h>
#include <utility>
#include <vector>

constexpr int threads = 128;

__constant__ double courant_squared;

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "wave: %s\n", cudaGetErrorString(error));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

// The first and the last row belong to the neighbours. The next step replaces `before`.
__global__ void advance(double *before, const double *now, int rows, int columns) {
    int cell = blockIdx.x * blockDim.x + threadIdx.x, column = cell % columns;
    if (cell >= rows * columns)
        return;
    const double *row = now + columns + cell - column;
    double around = row[column - columns] + row[column + columns] + row[(column + 1) % columns] +
                    row[(column + columns - 1) % columns];
    before[columns + cell] =
        2 * row[column] - before[columns + cell] + courant_squared * (around - 4 * row[column]);
}

// Through pinned memory, so that any MPI will do.
static void pass_row(const double *from, int to_rank, double *to, int from_rank, double *pinned,
                     int columns, cudaStream_t stream) {
    size_t bytes = columns * sizeof(double);
    check(cudaMemcpyAsync(pinned, from, bytes, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    MPI_Sendrecv(pinned, columns, MPI_DOUBLE, to_rank, 0, pinned + columns, columns, MPI_DOUBLE,
                 from_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(cudaMemcpyAsync(to, pinned + columns, bytes, cudaMemcpyHostToDevice, stream));
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, ranks, gpus;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check(cudaGetDeviceCount(&gpus));
    check(cudaSetDevice(rank % gpus));
    int columns = argc > 1 ? atoi(argv[1]) : 2048, steps = argc > 2 ? atoi(argv[2]) : 1000;
    int first_row = columns * rank / ranks, rows = columns * (rank + 1) / ranks - first_row;
    int above = (rank + ranks - 1) % ranks, below = (rank + 1) % ranks;

    std::vector<double> field((size_t)(rows + 2) * columns);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            double x = (double)column / columns - 0.5,
                   y = (double)(first_row + row) / columns - 0.4;
            field[(size_t)(row + 1) * columns + column] = std::exp(-100 * (x * x + y * y));
        }
    size_t bytes = field.size() * sizeof(double);
    double *before, *now, *pinned, quarter = 0.25;
    cudaStream_t stream;
    check(cudaMalloc(&before, bytes));
    check(cudaMalloc(&now, bytes));
    check(cudaMallocHost(&pinned, 2 * columns * sizeof(double)));
    check(cudaMemcpy(before, field.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(now, field.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpyToSymbol(courant_squared, &quarter, sizeof quarter));
    check(cudaStreamCreate(&stream));

    int groups = (rows * columns + threads - 1) / threads;
#pragma resil loop
    for (int step = 0; step < steps; step++) {
        pass_row(now + columns, above, now + (rows + 1) * columns, below, pinned, columns, stream);
        pass_row(now + rows * columns, below, now, above, pinned, columns, stream);
        advance<<<groups, threads, 0, stream>>>(before, now, rows, columns);
        check(cudaGetLastError());
        std::swap(before, now);
    }

    check(cudaMemcpy(field.data(), now, bytes, cudaMemcpyDeviceToHost));
    double squares = 0, total = 0;
    for (size_t cell = columns; cell < field.size() - columns; cell++)
        squares += field[cell] * field[cell];
    MPI_Reduce(&squares, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("result: the sum of squares after %d steps is %.17g\n", steps, total);
    check(cudaStreamDestroy(stream));
    check(cudaFreeHost(pinned));
    check(cudaFree(now));
    check(cudaFree(before));
    MPI_Finalize();
}
