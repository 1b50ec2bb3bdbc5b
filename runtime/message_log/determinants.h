// Carries a rank's choices to its partner, over a communicator that is never revoked: what has been
// sent can still be received when the sender is dead. No rank waits for another.
#ifndef RESIL_MESSAGE_LOG_DETERMINANTS_H
#define RESIL_MESSAGE_LOG_DETERMINANTS_H

#include "base/buffer.h"

// The first of an interval makes the partner forget the earlier ones.
void determinants_send(struct reader bytes, bool is_first);

// Takes in what the rank whose copy this one holds has sent.
void determinants_collect(void);
// The same, for the last time on this communicator.
void determinants_close(void);

// The rank whose bytes are kept, or NO_RANK.
int determinants_owner(void);
struct reader determinants_kept(void);
void determinants_forget(void);

#endif
