// What `resil run` was asked to launch.
#ifndef RESIL_CLI_JOB_H
#define RESIL_CLI_JOB_H

#include "cli/launcher.h"
#include "options/options.h"

struct job {
    int ranks;
    struct options options;
    struct launcher launcher;
    bool may_have_spares;
    bool may_relaunch; // from --dir, or else from a temporary directory
    char **program;    // with its arguments; ends with NULL
};

// Reads flags and variables, and leaves each flag's value in its RESIL_ variable. On bad input it
// names the cause and ends the program; it also ends it after --help.
void job_parse(struct job *job, char **arguments);

void job_set_spares(struct job *job, int spares);

#endif
