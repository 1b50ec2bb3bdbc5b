// Each executed iteration leaves a line on standard error, which no rollback takes back.
#ifndef COUNTED_H
#define COUNTED_H

#include "../../support/coupling.h"

static inline void count_iteration(int step) {
    fprintf(stderr, "rank %d ran %d\n", own_rank(), step);
}

#endif
