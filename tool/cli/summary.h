// The last words of `resil run`.
#ifndef RESIL_CLI_SUMMARY_H
#define RESIL_CLI_SUMMARY_H

#include "cli/launch.h"

// Says nothing if no rank has started.
void summary_print(const struct run *run, int status, bool is_stopped, double seconds);

#endif
