// Gets a checkpoint to the ranks that guard it, as a partner's copy or as parity, and chooses when.
// Functions that return bool give false if a process has died.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_TRANSFER_H
#define RESIL_CHECKPOINT_REDUNDANCY_TRANSFER_H

#include "checkpoint/redundancy/outgoing.h"
#include "checkpoint/rounds.h"

// Less than this is sent in a few milliseconds.
enum { LEAST_TO_OVERLAP = 16 << 20 };

// Whether there is a use for a copy: a spare, or another node's files.
bool transfer_is_needed(void);

void transfer_vote(struct tally *own);
bool transfer_is_lean(bool lacks_memory);
// The same on all ranks. `must_last` says that no rollback may go past this checkpoint.
enum transfer transfer_choose(const struct tally *all, bool lacks_memory, bool must_last);
// On all ranks, when one's state has changed during a lean transfer.
void transfer_give_up_lean(void);

// With TRANSFER_OVERLAP the blocks have yet to go when this returns.
bool transfer_send(struct outgoing outgoing, enum transfer mode);
// After the commit: lets them go while the program runs. `pause` is how long that has stood still.
void transfer_overlap(double pause);
// After a repair: sends a committed checkpoint to a partner that lacks it, takes the one that this
// rank lacks, or both, while the program runs.
bool transfer_renew(struct outgoing outgoing, bool gives, bool takes);
// How many bytes of the last image are sent.
size_t transfer_bytes(void);

// On all ranks: waits until the checkpoint caches.epoch has arrived everywhere.
bool transfer_settle(void);
// The newest epoch for which this rank has done its part.
uint64_t transfer_ready_epoch(void);

// Once a repair has chosen its epoch.
void transfer_forget(void);

#endif
