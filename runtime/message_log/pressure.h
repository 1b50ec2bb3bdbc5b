// Brings a checkpoint forward before the log of any rank outgrows its limit.
#ifndef RESIL_MESSAGE_LOG_PRESSURE_H
#define RESIL_MESSAGE_LOG_PRESSURE_H

#include "checkpoint/rounds.h"

// Says how full this rank's log will be at iteration `next`.
void pressure_forecast(struct tally *own, uint64_t iteration, uint64_t next);
// Reads the forecasts of all ranks. Returns whether the log calls for a checkpoint, and lowers
// `iterations` to how many the next round may span.
bool pressure_conclude(const struct tally *all, bool is_due_anyway, double *iterations);

// After each attempt at a checkpoint.
void pressure_note_checkpoint(uint64_t iteration, double cost);

#endif
