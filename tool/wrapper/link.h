// Compiles the sources on a command line and links them with the runtime.
#ifndef RESIL_WRAPPER_LINK_H
#define RESIL_WRAPPER_LINK_H

#include "wrapper/invocation.h"

// Returns an exit status.
int link_program(const struct invocation *invocation);

#endif
