// Judges a job by the record that its ranks write, since mpirun with ULFM exits 0 regardless.
#ifndef RESIL_CLI_VERDICT_H
#define RESIL_CLI_VERDICT_H

#include <stdbool.h>

// Makes an empty record, to be removed at exit, and returns its path for the caller to free.
char *verdict_create_record(int ranks);

bool verdict_is_aborted(const char *record, int ranks);

// Returns the job's exit status, and says what went wrong unless the runtime has.
int verdict_judge(const char *record, int ranks, const char *program, int launcher_status);

#endif
