// Carries a rank's choices to its partner, over a communicator that is never revoked: what has been
// sent can still be received when the sender is dead. No rank waits for another.
#ifndef RESIL_LOCAL_DEPOSITS_H
#define RESIL_LOCAL_DEPOSITS_H

#include "base/buffer.h"

// The first of an interval makes the partner forget the earlier ones.
void deposits_send(struct reader bytes, bool is_first);

// Takes in what the ward has sent.
void deposits_collect(void);
// The same, for the last time on this communicator.
void deposits_close(void);

// The rank whose bytes are kept, or NO_RANK.
int deposits_owner(void);
struct reader deposits_kept(void);
void deposits_forget(void);

#endif
