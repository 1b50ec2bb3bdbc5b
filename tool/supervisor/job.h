// What `resil run` was asked to launch.
#ifndef RESIL_SUPERVISOR_JOB_H
#define RESIL_SUPERVISOR_JOB_H

#include "options/options.h"
#include "supervisor/launcher.h"

struct job {
    int ranks;
    struct options options;
    struct launcher launcher;
    struct allocation allocation;
    bool may_have_spares;
    bool may_relaunch;         // from --dir, or else from a temporary directory
    bool files_seldom;         // that directory is only for what the spares cannot repair
    bool wants_node_memory;    // in place of the spares that it cannot have
    const char *why_no_spares; // if it has asked for some
    const char *late_flag;     // one of Resil's among the program's arguments, or NULL
    char **program;            // with its arguments; ends with NULL
};

#endif
