// Memory that the clauses name, of each thread and shared, and a receive into a thread's stack that
// is pending at the head. The loop is in a lambda, and the region is also run under another loop.
// RUN: pair g++ %s %t -fopenmp -O0 && resume -n 2 --kill 1@10 --kill 0@34 %t.plain %t
#include "../support/coupling.h"

#include <omp.h>
#include <sys/mman.h>

enum { CELLS = 8 };

static long *map_cells() {
    return static_cast<long *>(mmap(nullptr, CELLS * sizeof(long), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    int other = 1 - own_rank();
    long *table = map_cells();
    long total = 0;
    auto run = [&](int steps) {
        long sum = 0;
#pragma omp parallel reduction(+ : sum)
        {
            int thread = omp_get_thread_num();
            long *own = map_cells();
            long scratch[CELLS], inbox = 0;
            MPI_Request request = MPI_REQUEST_NULL;
#pragma resil loop keep(table[0 : CELLS], own[0 : CELLS]) skip(scratch)
            for (int step = 0; step < steps; step++) {
                scratch[0] = own[step % CELLS] + step;
                own[(step + 1) % CELLS] = scratch[0] + table[thread];
                table[thread] = (table[thread] + scratch[0] + other) % 1009;
                if (thread == 1) {
                    MPI_Wait(&request, MPI_STATUS_IGNORE);
                    sum += inbox;
                    MPI_Irecv(&inbox, 1, MPI_LONG, other, 0, MPI_COMM_WORLD, &request);
                    MPI_Send(&table[thread], 1, MPI_LONG, other, 0, MPI_COMM_WORLD);
                }
                sum += scratch[0];
            }
            if (thread == 1)
                MPI_Wait(&request, MPI_STATUS_IGNORE);
            munmap(own, CELLS * sizeof(long));
        }
        total += sum;
    };
    run(STEPS);
#pragma resil loop keep(table[0 : CELLS])
    for (int step = 0; step < STEPS; step++)
        run(3);
    return finish(static_cast<double>(total));
}
