// Decides, from what every living process holds, how the job goes on. It does no I/O, so each
// process comes to the same plan.
#ifndef RESIL_RECOVER_PLAN_H
#define RESIL_RECOVER_PLAN_H

#include "base/buffer.h"
#include "options/options.h"

struct inventory {
    int32_t rank; // negative for a spare
    int32_t finished;
    uint64_t own[2];  // the epochs of its own state
    uint64_t held[2]; // the epochs that it holds for the rank before it
    uint64_t iteration;
    uint64_t kills_done[MAX_KILLS / 64];
};

enum verdict {
    PLAN_RECOVER,
    PLAN_FINISHED,      // every rank had reached MPI_Finalize
    PLAN_NO_SPARE,      // for `culprit`
    PLAN_NO_CHECKPOINT, // the failure came before the first
    PLAN_COPIES_LOST,   // `culprit` died together with its partner
};

struct plan {
    enum verdict verdict;
    int culprit;
    uint64_t epoch;
    uint64_t iteration; // the furthest that a survivor has come
    int spares_left;
    struct buffer holders; // for each rank, an int: the index of the process that is to hold it
    struct buffer lost;    // the ranks that go to spares, as ints
};

static inline int plan_partner(int rank, int size) {
    return (rank + 1) % size;
}

static inline int plan_ward(int rank, int size) {
    return (rank + size - 1) % size;
}

static inline bool plan_lists(const uint64_t epochs[2], uint64_t epoch) {
    return epoch && (epochs[0] == epoch || epochs[1] == epoch);
}

struct plan plan_make(const struct inventory *processes, int count, int size);
void plan_release(struct plan *plan);

#endif
