// What Open MPI prints when it meets a dead peer. Resil reports the death itself.
#ifndef RESIL_SUPERVISOR_NOISE_H
#define RESIL_SUPERVISOR_NOISE_H

#include "common/bytes.h"

void noise_drop(struct bytes *lines);

#endif
