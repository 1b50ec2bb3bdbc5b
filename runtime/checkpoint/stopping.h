// Ends a job at a checkpoint, to be resumed: on SIGTERM or SIGUSR1, at --time-limit, or when
// `resil run` asks. Only with --dir.
#ifndef RESIL_CHECKPOINT_STOPPING_H
#define RESIL_CHECKPOINT_STOPPING_H

#include <stdbool.h>

// Call it before main. A handler that the program installs later takes the signal over.
void stopping_watch(void);
void stopping_request(void);
// Whether this rank knows of a reason to stop.
bool stopping_is_wanted(void);

#endif
