// Finds processes that have frozen, through libresil-group, and kills them. MPI then reports an
// ordinary death, so nothing is replaced while it could still write or send.
#ifndef RESIL_MONITOR_FENCING_H
#define RESIL_MONITOR_FENCING_H

#include <stdbool.h>

// All processes, after a survey for the process map; it does nothing once the watch has begun.
// Returns false if one has died.
bool fencing_enlist(void);
// When all have done that.
void fencing_start(void);
void fencing_note_death(int launch_number);
// Unless its host answers that no such process is there, or the watch is off or has yet to begin.
bool fencing_may_be_cut_off(int launch_number);
void fencing_stop(void);

#endif
