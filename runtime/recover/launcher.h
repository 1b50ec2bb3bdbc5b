// What the runtime asks of the launcher.
#ifndef RESIL_RECOVER_LAUNCHER_H
#define RESIL_RECOVER_LAUNCHER_H

#include <stdbool.h>

// What the launcher has put in the environment; 0 if nothing.
int launcher_number(const char *variable);

// Returns false if the launcher cannot be reached.
bool launcher_end_job(int status);

#endif
