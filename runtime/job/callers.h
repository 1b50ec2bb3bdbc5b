// Tells the program's calls of interposed functions from those of libraries and of the runtime.
#ifndef RESIL_JOB_CALLERS_H
#define RESIL_JOB_CALLERS_H

#include "base/context.h"
#include "job/job.h"
#include "state/foreign.h"
#include "state/modules.h"

#include <string.h>

// If the last thing that a function does is a call, it returns straight to that function's caller.
// So what seems to come from a library's call through a pointer comes from the program's callback.
const struct module *caller_module(const void *caller);

// The C++ library counts as the program: it opens files and reads clocks on the program's behalf.
static inline bool called_by_program(const void *caller) {
    if (context.runtime_depth || !job_is_protected())
        return false;
    const struct module *module = caller_module(caller);
    return module && (module_is_saved(module) || module->class == MODULE_CXX ||
                      (!executable.has_units && module->class == MODULE_WATCHED));
}

// Any prebuilt library acts for the program too, unless the user vouches for it.
static inline bool acts_for_program(const void *caller) {
    const struct module *module = context.runtime_depth || !job_is_protected() || job_is_starting()
                                      ? NULL
                                      : caller_module(caller);
    return module && module->class != MODULE_SYSTEM && !foreign_is_trusted(module->name);
}

// libgomp reads a clock only for omp_get_wtime.
static inline bool reads_clock_for_program(const void *caller) {
    if (context.runtime_depth)
        return false;
    if (called_by_program(caller))
        return true;
    const struct module *module = caller_module(caller);
    return module && strstr(module->name, "libgomp");
}

#endif
