// Judges a launch by the record that its ranks write, since mpirun with ULFM exits 0 regardless.
#ifndef RESIL_CLI_VERDICT_H
#define RESIL_CLI_VERDICT_H

#include "cli/job.h"
#include "cli/record.h"

// Whether the program has come to an end of its own, good or bad, which a relaunch would repeat.
bool verdict_is_final(const struct tally *tally, int ranks);

// Returns the job's exit status, and says what went wrong unless the runtime has.
int verdict_judge(const struct job *job, const char *record, int launcher_status);

#endif
