// The job's options, from the environment.
#ifndef RESIL_JOB_SETTINGS_H
#define RESIL_JOB_SETTINGS_H

#include "options/options.h"

extern struct options settings;

// Returns what is wrong with them, or null. That is reported once MPI can end the whole job.
const char *settings_read(void);
// Ends the job if they do not suit each other or its processes.
void settings_check(void);

#endif
