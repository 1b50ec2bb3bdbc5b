// What `resil run` was asked to launch.
#ifndef RESIL_SUPERVISOR_JOB_H
#define RESIL_SUPERVISOR_JOB_H

#include "options/options.h"
#include "supervisor/launcher.h"

struct job {
    int ranks;
    struct options options;
    struct launcher launcher;
    bool may_have_spares;
    bool may_relaunch; // from --dir, or else from a temporary directory
    char **program;    // with its arguments; ends with NULL
};

#endif
