// MPI's profiling interface, above Resil. A tool defines MPI_Send and calls PMPI_Send, which must
// lead to Resil's entry point.
#ifndef RESIL_LIBC_PROFILING_H
#define RESIL_LIBC_PROFILING_H

#include "libc/imports.h"
#include "state/modules.h"

void profiling_bind(const struct module *module);

// Call it once the modules that came with the executable are bound.
void profiling_end_start(void);

// Points an import of a function of MPI at `target`, unless that is null.
void profiling_redirect(const struct import *import, const void *target);

#endif
