// ULFM works only with Open MPI's ob1, and `--with-ft ulfm` changes to that without a word.
#ifndef RESIL_SUPERVISOR_TRANSPORT_H
#define RESIL_SUPERVISOR_TRANSPORT_H

#include "common/words.h"

// Why ULFM cannot work with the transport that the environment or mpirun's command names; or NULL.
// Each text lasts until the next call.
const char *transport_why_no_ulfm(const struct words *command);

// Why ULFM might take a job of several hosts off its fast network; or NULL.
const char *transport_why_slower(const struct words *command);

#endif
