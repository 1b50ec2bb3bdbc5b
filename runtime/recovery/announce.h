// Tells the user, the events and the record how this process goes on after a repair.
#ifndef RESIL_RECOVERY_ANNOUNCE_H
#define RESIL_RECOVERY_ANNOUNCE_H

#include <stdbool.h>

// From a checkpoint or from the start. It is no longer a replacement afterwards.
void announce_resume(bool is_local);
// With the state that it has.
void announce_redo(void);

#endif
