// The last rank dies while the others' threads make communicators, some of which do not include it.
// RUN: rm -rf %t && mkdir %t && cd %t && pair gcc %s app -fopenmp
// RUN: env OMP_WAIT_POLICY=passive RESIL_REPAIR_LIMIT=20s \
// RUN:   same-result -n 4 --kill 3@6 --kill 3@10 --kill 3@14 app.plain app
#include "Inputs/digest.h"

#include <omp.h>

enum { THREADS = 4, ROUNDS = 2 };

static void meet_in(MPI_Group group, int tag) {
    MPI_Comm comm;
    MPI_Comm_create_group(MPI_COMM_WORLD, group, tag, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

int main(void) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    int rank = own_rank(), last = rank_count() - 1;
    MPI_Group all, others;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_excl(all, 1, &last, &others);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel num_threads(THREADS)
        for (int round = 0; round < ROUNDS; round++) {
            if (rank != last)
                meet_in(others, omp_get_thread_num());
            meet_in(all, omp_get_thread_num());
        }
        mix((unsigned long)step);
    }
    print_digest(rank);
    return MPI_Finalize();
}
