// Synchronous sends that cross a checkpoint. The checkpoint takes the message out of the network,
// which ends the real send. If no receive has matched it, the program's request becomes the
// receive of an acknowledgement, which the receiver sends when it delivers the message.
#ifndef RESIL_MPI_SYNCHRONOUS_H
#define RESIL_MPI_SYNCHRONOUS_H

#include "mpi/transit.h"

void synchronous_start(void);

// A receiver knows a kept message by the number of those with the same envelope that were sent
// after it. These count them, while a synchronous send may be pending.
extern struct map synchronous_send_counts;
void synchronous_count_send(const struct comm *comm, int to, int tag);
void synchronous_note_start(const struct request *send);

static inline void synchronous_note_other(const struct comm *comm, int to, int tag) {
    if (synchronous_send_counts.count)
        synchronous_count_send(comm, to, tag);
}

// Before a checkpoint takes in messages: remembers the unfinished ones, and tells if there are any.
bool synchronous_find_unfinished(void);
// Once it has all messages, on all ranks. Returns false if a process has died.
bool synchronous_keep_unmatched(void);

// The program has completed a request that was unmatched.
void synchronous_become_send(struct request *request);
// A kept message is being delivered.
void synchronous_note_match(const struct message *message);

#endif
