// Where the launcher has put this process.
#ifndef RESIL_JOB_PLACEMENT_H
#define RESIL_JOB_PLACEMENT_H

#include "options/launchers.h"

// As the environment was when the process began: MPI_Init adds to it.
const struct launch_facts *placement_facts(void);

// What is wrong with the variables that override those facts, or null.
const char *placement_problem(void);

#endif
