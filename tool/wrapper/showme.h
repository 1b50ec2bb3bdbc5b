// mpicc's --showme questions, answered with Resil's flags added.
#ifndef RESIL_WRAPPER_SHOWME_H
#define RESIL_WRAPPER_SHOWME_H

#include "wrapper/invocation.h"

// Returns an exit status.
int showme_answer(const struct invocation *invocation);

#endif
