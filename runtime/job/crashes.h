// Tells a program's own crash from a failure: it comes back at the same iteration.
#ifndef RESIL_JOB_CRASHES_H
#define RESIL_JOB_CRASHES_H

// Call it after MPI has installed its handlers, which still run.
void crashes_watch(void);

#endif
