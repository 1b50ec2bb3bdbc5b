// Parallel regions in the loop's body, whose threads allocate.
// RUN: OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive survive --opt -O2 --flags -fopenmp %t %s
#include "../support/coupling.h"

#include <vector>

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    std::vector<std::vector<long>> cells(64);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        long sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < 64; i++) {
            cells[i].push_back(i * step + static_cast<long>(value));
            sum += cells[i][cells[i].size() / 2];
        }
        value = couple(static_cast<double>(sum) / 128);
    }
    return finish(value);
}
