// Threads that each iteration starts send messages beside the main thread. A failure cannot unwind
// the main thread while they use its frames. It keeps the recovery local.
// RUN: all-levels --flags -pthread %t %s
#define OMPI_SKIP_MPICXX 1
#include "Inputs/digest.h"

#include <array>
#include <thread>

static unsigned long shift(int tag, unsigned long own) {
    int rank = own_rank(), ranks = rank_count();
    MPI_Sendrecv_replace(&own, 1, MPI_UNSIGNED_LONG, (rank + 1) % ranks, tag,
                         (rank + ranks - 1) % ranks, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return own;
}

int main() {
    int provided;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
    mix(provided + own_rank());
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        std::array<unsigned long, 3> got{};
        std::thread first([&] { got[1] = shift(1, digest + 1); }),
            second([&] { got[2] = shift(2, digest + 2); });
        got[0] = shift(0, digest);
        first.join();
        second.join();
        for (unsigned long value : got)
            mix(value);
    }
    print_digest(own_rank());
    return MPI_Finalize();
}
