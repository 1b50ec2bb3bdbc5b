// Does what a compiler would with a command line, instrumenting each C and C++ source on the way.
#ifndef RESIL_WRAPPER_DRIVER_H
#define RESIL_WRAPPER_DRIVER_H

#include "wrapper/backend.h"

// Takes over `backend`, and returns an exit status.
int driver_run(struct backend backend, const struct words *arguments);

#endif
