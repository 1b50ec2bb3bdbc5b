// Starts and ends the first staging server, for `resil run` and `resil stage`.
#ifndef RESIL_SUPERVISOR_STAGING_H
#define RESIL_SUPERVISOR_STAGING_H

#include "common/words.h"

// Takes the options from their variables, and leaves the ticket in its own. If staging cannot be
// had, the server says why, and the calls below do nothing. It ends when this program does.
void staging_start(void);
void staging_prepare_relaunch(void);

// Adds what goes before a program.
void staging_wrap(struct words *command);

#endif
