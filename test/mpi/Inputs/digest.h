// A running hash of what a rank has seen.
#ifndef DIGEST_H
#define DIGEST_H

#include "../../support/world.h"

#include <stdio.h>

enum { STEPS = 20 };

static unsigned long digest = 1;

static inline void mix(unsigned long value) {
    digest = digest * 1000003 + value;
}

// Makes the ranks depend on each other.
static inline void meet(MPI_Comm comm) {
    unsigned long sum = 0;
    MPI_Allreduce(&digest, &sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, comm);
    mix(sum);
}

static inline void print_digest(int rank) {
    printf("result %d %lx\n", rank, digest);
}

#endif
