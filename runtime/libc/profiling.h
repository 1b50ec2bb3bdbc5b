// MPI's profiling interface, above Resil. A tool defines MPI_Send and calls PMPI_Send, which must
// lead to Resil's entry point.
#ifndef RESIL_LIBC_PROFILING_H
#define RESIL_LIBC_PROFILING_H

#include "state/modules.h"

void profiling_bind(const struct module *module);

// Call it once the modules that came with the executable are bound.
void profiling_end_start(void);

#endif
