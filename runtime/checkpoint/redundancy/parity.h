// Parity in place of partner copies. The held copy of an epoch has this member's parity blocks as
// its image, and the group's manifest as its sums.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_PARITY_H
#define RESIL_CHECKPOINT_REDUNDANCY_PARITY_H

#include "checkpoint/redundancy/outgoing.h"
#include "checkpoint/redundancy/parity_groups.h"
#include "store/cache.h"
#include "store/manifest.h"

// All members of the group start a bulk transfer of the rows that have changed. `bytes` gets how
// much this one will send. Returns false if a process has died.
bool parity_start(const struct outgoing *outgoing, const struct parity_group *group,
                  struct cache *held, size_t *bytes);

// For a bulk transfer's `post`: sends a block of this rank's log or image.
void parity_send_block(const struct buffer *log, const struct draft *image, struct place place,
                       int to);
// The same: takes one into a whole block, with zeros after it.
void parity_receive_block(char *block, size_t size, int from);

// Where a member keeps the parity of a row, by its position in the stripe.
static inline size_t parity_offset(struct code code, size_t row, int position) {
    return (row * (size_t)code.losses + (size_t)(position - erasure_data(code))) * BLOCK_BYTES;
}

// How many steps of so many blocks each to have under way.
static inline size_t parity_window(size_t blocks) {
    enum { STAGED_BLOCKS = 64 };
    return 2 + STAGED_BLOCKS / blocks;
}

#endif
