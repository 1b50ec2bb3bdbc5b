// The ranges that the program has named with resil_protect.
#ifndef RESIL_REPLAY_PROTECT_H
#define RESIL_REPLAY_PROTECT_H

#include "base/buffer.h"

void protect_add_roots(struct buffer *roots);
// Changes whenever the set of ranges does.
uint64_t protect_digest(void);
// A rollback goes back to the ranges of that time.
void protect_get(struct buffer *ranges);
void protect_set(const struct buffer *ranges);

#endif
