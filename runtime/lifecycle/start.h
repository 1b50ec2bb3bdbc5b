// Starts MPI and the job.
#ifndef RESIL_LIFECYCLE_START_H
#define RESIL_LIFECYCLE_START_H

#include <stdbool.h>

// MPI is up, and the program has not yet called MPI_Init.
extern bool start_is_early;

// Call it as soon as the program is known to have a loop.
void start_expect_files(void);
// A spare returns only to take over a rank.
void start_job(int *argc, char ***argv, int thread_level);
// Before MPI_Init, the first change of a file starts the job, and in a resume the first look at
// one.
void start_for_files(bool changes);

#endif
