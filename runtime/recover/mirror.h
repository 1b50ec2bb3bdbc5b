// Sends a checkpoint to the partner, and takes the ward's. A copy overwrites the one from two
// checkpoints before, so only what differs from that one travels.
#ifndef RESIL_RECOVER_MIRROR_H
#define RESIL_RECOVER_MIRROR_H

#include "base/delta.h"
#include "store/shelf.h"

// `own` differs from the image of epoch `base` as `delta` says; with `base` 0 it is sent whole. The
// log is sent from `log_sent` on. Returns false if a process has died.
bool mirror_send(const struct copy *own, size_t log_sent, uint64_t base, const struct delta *delta);

// How many bytes of the last image were sent.
size_t mirror_bytes_sent(void);

#endif
