// Carries out --kill and --kill-at. Each entry is obeyed once, though a rollback passes its
// iteration again.
#ifndef RESIL_JOB_KILLS_H
#define RESIL_JOB_KILLS_H

#include "options/options.h"

// The iteration of this rank's next entry, or UINT64_MAX.
uint64_t kills_next(void);
// Does not return if one is due.
void kills_obey(uint64_t iteration);

// Starts the clock for this process's entries in time.
void kills_start(int process);
// Does not return if this process has an entry for this visit of the step.
void kills_at(enum point point);

// The dead cannot tell which entry they obeyed; it was their rank's earliest.
void kills_note_death(int rank);
void kills_get_done(uint64_t done[MAX_KILLS / 64]);
void kills_add_done(const uint64_t done[MAX_KILLS / 64]);

#endif
