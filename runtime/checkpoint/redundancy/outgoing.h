// A rank's checkpoint on its way to the ranks that guard it.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_OUTGOING_H
#define RESIL_CHECKPOINT_REDUNDANCY_OUTGOING_H

#include "base/draft.h"

// The image and the sums must last until the bulk transfer has finished.
struct outgoing {
    uint64_t epoch;
    const struct draft *image;
    bool is_scattered; // over the program's memory
    struct reader sums;
    size_t log_sent;          // with the checkpoint before
    bool distrusts_held;      // what it overwrites may not be what the sums say
    bool must_make_way;       // the program may need the memory before the copy has arrived
    void (*on_arrival)(void); // null in a repair
};

#endif
