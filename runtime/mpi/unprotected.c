// Every function of mpi.h that has no wrapper and is not harmless ends the job by name. This file
// does not include mpi.h, so that one signature serves for all; a wrapper overrides its weak twin.
#include "base/context.h"
#include "base/report.h"

#define UNPROTECTED(name)                                                                          \
    RESIL_EXPORT __attribute__((weak)) int name(void) {                                            \
        report_fatal("%s is not yet protected by Resil; docs/mpi.md lists the calls that are",     \
                     #name);                                                                       \
    }

#include "mpi_functions.inc"
