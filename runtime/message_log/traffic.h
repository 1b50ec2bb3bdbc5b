// Logs what the MPI wrappers report, and replays it on a rank that catches up.
#ifndef RESIL_MESSAGE_LOG_TRAFFIC_H
#define RESIL_MESSAGE_LOG_TRAFFIC_H

#include "mpi/hooks.h"

extern const struct message_logger traffic_logger;

// At the start of an interval, ahead of any hook.
void traffic_begin(void);
// Logs the receives that the checkpoint has left pending.
void traffic_log_receives(void);
// Logs or replays what the system has answered to the program.
void traffic_pass_answer(const void *caller, const char *call, void *answer, size_t size);
// Seconds that the hooks have taken, if the level is being measured.
double traffic_seconds(void);

#endif
