// Writes the files that options/snapshots.h describes, if the job is one of `resil verify`.
#ifndef RESIL_CHECKPOINT_SNAPSHOTS_H
#define RESIL_CHECKPOINT_SNAPSHOTS_H

#include "base/buffer.h"
#include "resil_abi.h"

void snapshots_start(void);
bool snapshots_are_wanted(void);

// The first iteration after the present one that is to have one.
uint64_t snapshots_next(void);
void snapshots_at_head(const struct resil_loop *loop, const struct buffer *roots);
void snapshots_at_end(const struct resil_loop *loop, const struct buffer *roots);

#endif
