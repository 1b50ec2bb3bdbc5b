// The interval of every(auto). All times are in seconds.
#ifndef RESIL_CHECKPOINT_DALY_H
#define RESIL_CHECKPOINT_DALY_H

#include <math.h>

// Daly's estimate of the best time between checkpoints.
static inline double daly_interval(double cost, double mtbf) {
    if (cost >= 2 * mtbf)
        return mtbf;
    double ratio = cost / (2 * mtbf);
    return sqrt(2 * cost * mtbf) * (1 + sqrt(ratio) / 3 + ratio / 9) - cost;
}

// The expected time weighs as much as one failure seen. A quiet spell never raises it.
static inline double daly_mtbf(double expected, int failures, double elapsed) {
    return fmin(expected, (expected + elapsed) / (1 + failures));
}

#endif
