// Finds out whether this rank holds the others up. They all take equally long for an iteration, so
// what tells is the share of it that each spends outside MPI.
#ifndef RESIL_MONITOR_PACE_H
#define RESIL_MONITOR_PACE_H

#include <stdbool.h>

// On the main thread. Does nothing without --slow-limit.
void pace_start(void);
void pace_stop(void);

// From 0 to 1.
double pace_busy_share(void);
// Takes this rank's share and the sum of all, from one round. Returns whether it has been over
// --slow-limit times the others' mean for all of --slow-time.
bool pace_is_slow(double own, double sum);

#endif
