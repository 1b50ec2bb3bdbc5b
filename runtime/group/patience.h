// The clock, and time limits that do not run while the process is stopped.
#ifndef RESIL_GROUP_PATIENCE_H
#define RESIL_GROUP_PATIENCE_H

#include <stdbool.h>
#include <time.h>

static inline double clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline struct timespec as_timespec(double seconds) {
    return (struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
}

// Start it as {.left = seconds}.
struct patience {
    double left;
    double slice; // how long to wait now
    double since;
};

// False once the time is spent. A slice that overran counts as a quarter of the time at most.
static inline bool patience_lasts(struct patience *patience) {
    double now = clock_now();
    if (patience->slice > 0) {
        double spent = now - patience->since;
        patience->left -= spent < patience->slice ? spent : patience->slice;
    } else {
        patience->slice = patience->left < 0.2 ? patience->left / 4 : 0.05;
    }
    patience->since = now;
    return patience->left > 1e-9;
}

#endif
