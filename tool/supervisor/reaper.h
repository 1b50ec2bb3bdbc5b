// A process that kills what is left of the job on this host if `resil run` is killed. The launcher
// is told too, but may die before its ranks, or hang.
#ifndef RESIL_SUPERVISOR_REAPER_H
#define RESIL_SUPERVISOR_REAPER_H

#include "options/launchers.h"

#include <stdbool.h>

// The job's processes are those with this record in their environment. Returns the descriptor
// whose closing wakes it.
int reaper_start(const char *record, enum launcher_kind launcher);
// Once the job has ended. What the program has left running stays.
void reaper_dismiss(int lifeline);

// Signals every process that was started with `mark`, a NAME=VALUE, in its environment. Returns
// whether there was one.
bool reaper_signal_marked(const char *mark, int signal_number);

// The reaper then leaves this process alone.
void reaper_exempt_self(void);

#endif
