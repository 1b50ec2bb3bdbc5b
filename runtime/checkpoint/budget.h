// The memory that Resil may add to this rank, and the best protection that fits in it.
#ifndef RESIL_CHECKPOINT_BUDGET_H
#define RESIL_CHECKPOINT_BUDGET_H

#include <stdbool.h>
#include <stddef.h>

// From what is free now, unless --memory gives it.
void budget_measure(void);
void budget_stop(void);

// On all ranks, before an image of that size is saved: chooses how it is kept, and says so if that
// is new. `is_lean` gets whether a rank may keep only one of its own. Returns false if a process
// has died.
bool budget_plan(size_t image_size, bool *is_lean);

// Whether an image is so small a part of it that the program can do without that part.
bool budget_is_ample(void);

// What that leaves for the log of messages, within --message-limit.
size_t budget_for_messages(void);

#endif
