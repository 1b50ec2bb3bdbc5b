// Spares need Resil's fixes for Open MPI's faults. These stand in for its private functions, which
// any release may change.
#ifndef RESIL_OPTIONS_OPEN_MPI_VERSIONS_H
#define RESIL_OPTIONS_OPEN_MPI_VERSIONS_H

#include "options/options.h"

// Returns why the fixes must stay off, or null. `banner` is Open MPI's own description of itself.
// The text lasts until the next call.
const char *open_mpi_why_no_fixes(const char *banner, const struct options *options);

#endif
