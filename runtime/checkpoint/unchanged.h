// Finds blocks of an image that need not be read, since nothing has written them since the last
// one. Only blocks that have stood still for a checkpoint are watched, so that a state which
// changes pays no faults.
#ifndef RESIL_CHECKPOINT_UNCHANGED_H
#define RESIL_CHECKPOINT_UNCHANGED_H

#include "base/draft.h"

// For the tests: each block that is found is read all the same, and a change ends the job. Images
// of any size are then watched.
#define CHECK_UNCHANGED_VARIABLE "RESIL_CHECK_UNCHANGED"

// Before the draft is read. Returns a sum for each block, which is zeros unless it is known.
struct reader unchanged_find(const struct draft *draft);
// Afterwards, with the sums of all.
void unchanged_note_sums(struct reader sums);
// Before a restore, which would fault on each page.
void unchanged_forget(void);
// Of the last draft.
size_t unchanged_bytes(void);

#endif
