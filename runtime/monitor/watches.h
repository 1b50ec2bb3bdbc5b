// Starts and stops what watches over the processes of a job that can act on trouble: the sensors,
// the pace and the fencing of frozen processes.
#ifndef RESIL_MONITOR_WATCHES_H
#define RESIL_MONITOR_WATCHES_H

#include "recovery/plan.h"

void watches_start(void);
// After the start and after each repair.
void watches_update(void);
// In a repair: all other processes have died.
void watches_note_living(const struct inventory *processes, int count);
void watches_stop(void);

#endif
