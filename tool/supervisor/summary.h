// The last words of `resil run`.
#ifndef RESIL_SUPERVISOR_SUMMARY_H
#define RESIL_SUPERVISOR_SUMMARY_H

#include "supervisor/launch.h"

// Says nothing if no rank has started.
void summary_print(const struct run *run, int status, bool is_stopped, double seconds);

#endif
