// What the runtime asks of the launcher.
#ifndef RESIL_JOB_LAUNCHER_H
#define RESIL_JOB_LAUNCHER_H

#include <stdbool.h>

// A guess, which holds where the launcher fills one node before the next.
bool launcher_is_on_first_node(void);

// Whether this is the first process of its node to ask; true also where that cannot be told.
bool launcher_may_speak_without_pmix(void);

// Under `resil run`, has the kernel kill this process when its parent has gone.
void launcher_bind_life(void);

// Returns false if the launcher cannot be reached.
bool launcher_end_job(int status);
// Asks the launcher to kill one process. Only Open MPI 5's is asked.
void launcher_kill(int process);

#endif
