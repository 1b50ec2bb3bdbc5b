// Works out the checkpoints of a parity group's lost members from those of the others.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_DECODING_H
#define RESIL_CHECKPOINT_REDUNDANCY_DECODING_H

#include "checkpoint/redundancy/parity_groups.h"
#include "store/manifest.h"

enum member_state {
    MEMBER_LOST,
    MEMBER_WITHOUT_PARITY, // it has its own checkpoint
    MEMBER_WHOLE,
};

// What this member has. A lost one has empty buffers, which are filled.
struct member {
    struct buffer *log, *image;
    struct reader parity, manifest;
    void (*on_rebuilt)(const struct holding *holding);
};

// All members call it, with the same states; enough of those must be whole. Returns false if a
// process has died.
bool decoding_rebuild(const struct parity_group *group, const enum member_state *states,
                      struct member self);

#endif
