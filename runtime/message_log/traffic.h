// What the wrappers tell local recovery. While the log is recording, these add to it. On a rank
// that catches up they compare with the survivors' receipts, and choose as the first run did.
// They need be called only if `message_log_mode` is set.
#ifndef RESIL_MESSAGE_LOG_TRAFFIC_H
#define RESIL_MESSAGE_LOG_TRAFFIC_H

#include "message_log/choices.h"
#include "message_log/message_log.h"
#include "mpi/collectives.h"
#include "mpi/derive.h"
#include "mpi/transit.h"

// At the start of an interval, ahead of any other.
void traffic_begin(void);
// Seconds that the functions below have taken, if the level is being measured.
double traffic_seconds(void);

// Returns false if the message has been received already, and must be dropped.
bool traffic_send(struct request *send);

// Numbers a receive that has just been started, and returns the source to ask MPI for.
int traffic_choose_source(struct request *receive);
// The receive is given to MPI, and not answered from the checkpoint's messages.
void traffic_post(struct request *receive);
void traffic_done(const struct request *request);
void traffic_take(const struct message *message);
// A probe for `tag` has found a message.
void traffic_probe(const struct comm *comm, int tag, const MPI_Status *status);

// Returns whether the call must come out as `outcome` says.
bool traffic_recall_outcome(uint64_t signature, struct outcome *outcome);
// The recalled outcome does not fit the call.
void traffic_note_other_call(void);
void traffic_note_outcome(uint64_t signature, struct outcome outcome);

// Returns the operation's number, or 0.
uint32_t traffic_begin_collective(const char *name, const struct comm *comm,
                                  const struct collective *call);
// These are for a blocking one. The first returns whether MPI is to be left out.
bool traffic_recall_result(const char *name, const struct comm *comm,
                           const struct collective *call);
void traffic_end_collective(uint32_t number, const struct collective *call);
void traffic_restore_input(uint32_t number);

// Before and after a split or a dup. `made` is null on a rank that is no member.
void traffic_begin_making(void);
void traffic_end_making(const struct comm *parent, struct making making, const struct comm *made);
void traffic_free(const struct comm *comm);

#endif
