// The results of brief collectives: blocking ones whose size is small, and the same on all members.
// Each rank sends its own to its partner in batches. A replay takes them from there, and the
// survivors sleep through it. Only the last few, which were not sent or not completed by all, are
// made again.
#ifndef RESIL_MESSAGE_LOG_RESULTS_H
#define RESIL_MESSAGE_LOG_RESULTS_H

#include "message_log/choices.h"
#include "message_log/message_log.h"
#include "mpi/collectives.h"

bool results_cover(const struct logged_comm *logged, const struct collective *call,
                   struct collective_sizes sizes);
void results_note(const struct logged_comm *logged, uint64_t input_checksum, struct output written,
                  size_t size);

// Once the checkpoint's communicators are rebuilt, their members agree how many to leave out.
// Returns false if a process has died.
bool results_agree(bool stays);

// On a survivor, for each brief collective in turn.
bool results_leave_out(const struct logged_comm *logged);

// The same in a replay, where it also writes the result.
enum recall results_recall(const struct logged_comm *logged, const struct collective *call);
// Whether the replay has yet to come to some that are left out.
bool results_are_open(void);

#endif
