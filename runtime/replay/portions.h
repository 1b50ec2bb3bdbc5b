// Cuts the program's variables and heap blocks into portions that another process, or another
// build, cuts alike: small objects, the members of large structs, and 64 KB of an array.
#ifndef RESIL_REPLAY_PORTIONS_H
#define RESIL_REPLAY_PORTIONS_H

#include "replay/values.h"

enum { SMALL_PORTION = 4096 };

struct portion {
    uint64_t key;
    uint64_t pool; // for a small heap block, a key that it shares with its neighbours; else 0
    struct range range;
    const struct type *element; // if it is part of a large array
    struct object whole;
    const char *variable; // null in the heap
};

void portions_each(const struct buffer *roots,
                   void (*visit)(const struct portion *portion, void *argument), void *argument);

// Its bytes, with zeros for the addresses outside the heap, which differ between processes. They
// last until the next call.
const char *portion_bytes(const struct portion *portion);

// Sums, so that several portions can share one.
struct portion_digest {
    uint64_t hash;
    // For a comparison that allows for rounding: of what does not look like reals, and of what
    // does.
    uint64_t hash_of_rest;
    double weighted_sum, tolerance;
};

void portion_digest_add(struct portion_digest *digest, const struct portion *portion);
bool portion_digests_are_close(const struct portion_digest *left,
                               const struct portion_digest *right);

#endif
