// The message log's part in checkpoints: it chooses the level, begins anew at each commit, and
// brings a checkpoint forward before the log of any rank outgrows its limit.
#ifndef RESIL_MESSAGE_LOG_PARTICIPANT_H
#define RESIL_MESSAGE_LOG_PARTICIPANT_H

#include "checkpoint/participant.h"

extern const struct participant message_log_participant;

#endif
