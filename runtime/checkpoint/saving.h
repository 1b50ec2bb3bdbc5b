// Puts the image of the checkpoint caches.epoch + 1 in this rank's own cache.
#ifndef RESIL_CHECKPOINT_SAVING_H
#define RESIL_CHECKPOINT_SAVING_H

#include "checkpoint/redundancy/outgoing.h"

// Copies the draft beside the last image, or over it in a job that cannot roll back.
struct outgoing saving_copy(const struct draft *image);

// Only sums the draft, which stands for the image until it is kept.
struct outgoing saving_promise(const struct draft *image);
// Once no rank can need the last image: overwrites it. Returns false if the draft has changed.
bool saving_keep_promise(void);
// In a repair that has chosen `epoch`: keeps or drops a promise, if there is one.
void saving_resolve(uint64_t epoch);

// The checkpoint caches.epoch.
struct outgoing saving_describe(void);
// The same for one that has come from a file.
struct outgoing saving_adopt(void);

#endif
