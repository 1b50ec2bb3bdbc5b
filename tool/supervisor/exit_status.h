// Judges a launch by the record that its ranks write, since mpirun with ULFM exits 0 regardless.
#ifndef RESIL_SUPERVISOR_EXIT_STATUS_H
#define RESIL_SUPERVISOR_EXIT_STATUS_H

#include "supervisor/job.h"
#include "supervisor/record.h"

// Whether the program has come to an end of its own, good or bad, which a relaunch would repeat.
bool exit_status_is_final(const struct tally *tally, int ranks);

// Returns the job's exit status, and says what went wrong unless the runtime has.
int exit_status_of_job(const struct job *job, const char *record, int launcher_status);

#endif
