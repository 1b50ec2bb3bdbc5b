// Gives each launch the same standard input, from its start. A terminal is left as it is.
#ifndef RESIL_SUPERVISOR_STDIN_REPLAY_H
#define RESIL_SUPERVISOR_STDIN_REPLAY_H

#include "common/process.h"

struct stdin_replay;

struct stdin_replay *stdin_replay_create(void);

// Before each launch: rewinds a file, or gives the stream to start the launcher with.
void stdin_replay_open(struct stdin_replay *replay, struct redirection *streams);
// Once the launcher has started.
void stdin_replay_start(struct stdin_replay *replay);
// Once it has ended.
void stdin_replay_stop(struct stdin_replay *replay);

void stdin_replay_free(struct stdin_replay *replay);

#endif
