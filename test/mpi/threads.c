// OpenMP's threads call MPI at the same time, in set-up and in the loop. Some wait for each other
// there, and all make communicators.
// RUN: all-levels --may-fall-back --flags -fopenmp %t %s
#include "Inputs/digest.h"

#include <omp.h>

enum { THREADS = 3 };

static MPI_Comm comms[THREADS];

static unsigned long exchange(int thread, unsigned long own) {
    int rank = own_rank(), ranks = rank_count(), next = (rank + 1) % ranks,
        previous = (rank + ranks - 1) % ranks;
    unsigned long got = 0, sum = 0;
    MPI_Comm part;
    // A synchronous message to the neighbouring thread of this rank.
    if (thread == 0)
        MPI_Ssend(&own, 1, MPI_UNSIGNED_LONG, 0, 0, MPI_COMM_SELF);
    if (thread == 1)
        MPI_Recv(&own, 1, MPI_UNSIGNED_LONG, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&own, 1, MPI_UNSIGNED_LONG, next, thread, &got, 1, MPI_UNSIGNED_LONG, previous,
                 thread, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_dup(comms[thread], &part);
    MPI_Allreduce(&got, &sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, part);
    MPI_Comm_free(&part);
    return sum + got;
}

static void work(void) {
    unsigned long results[THREADS];
#pragma omp parallel num_threads(THREADS)
    results[omp_get_thread_num()] =
        exchange(omp_get_thread_num(), digest + (unsigned long)omp_get_thread_num());
    for (int thread = 0; thread < THREADS; thread++)
        mix(results[thread]);
}

int main(void) {
    int provided, asked;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Query_thread(&asked);
    if (provided != MPI_THREAD_MULTIPLE || asked != provided)
        MPI_Abort(MPI_COMM_WORLD, 3);
    mix((unsigned long)own_rank());
    for (int thread = 0; thread < THREADS; thread++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[thread]);
    work();
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        work();
    print_digest(own_rank());
    return MPI_Finalize();
}
