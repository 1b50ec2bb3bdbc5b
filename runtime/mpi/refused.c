// Each function of mpi.h that functions.txt lacks ends the job by name. This file does not include
// mpi.h, so that one signature serves for all.
#include "base/context.h"
#include "base/report.h"

#define REFUSED(name)                                                                              \
    RESIL_EXPORT int name(void) {                                                                  \
        report_fatal("%s is not protected by Resil; docs/mpi.md says which calls are not, and "    \
                     "what to use instead",                                                        \
                     #name);                                                                       \
    }

#include "mpi_refused.inc"
