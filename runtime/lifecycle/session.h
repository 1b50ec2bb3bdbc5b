// MPI's sessions. All of them share one MPI, which runs from the first until the program ends.
#ifndef RESIL_LIFECYCLE_SESSION_H
#define RESIL_LIFECYCLE_SESSION_H

#include <stdbool.h>

void sessions_start(void);

bool sessions_have_been_used(void);
// Whether the program has used them, and has finalized all that it has started.
bool sessions_have_ended(void);

#endif
