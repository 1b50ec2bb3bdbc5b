// Decides, from what every living process holds, how the job goes on. It does no I/O, so each
// process comes to the same plan.
#ifndef RESIL_RECOVERY_PLAN_H
#define RESIL_RECOVERY_PLAN_H

#include "base/buffer.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/parity_groups.h"
#include "options/options.h"

// How near a rank knows the job to be to its end.
enum nearness {
    END_NOT_NEAR,
    END_FINALIZING, // every rank has called MPI_Finalize
    END_RETURNED,   // every rank has run the program to its end
    END_EXITING,    // this rank is inside `exit`, and cannot go back
};

enum spare_kind { SPARE_HEALTHY, SPARE_SICK, SPARE_SUCCESSOR, SPARE_RETIRED };

struct inventory {
    int32_t rank;           // negative for a spare
    int32_t held_rank;      // whose copies it holds
    int32_t spare;          // enum spare_kind
    int32_t succeeded;      // the only rank that a successor can take
    int16_t has_final_copy; // of epoch `ready`
    int16_t is_moving;
    int32_t launch_number;
    uint64_t nearness;
    uint64_t ready;      // the newest epoch for which it has done its part; 0 is the start of main
    uint64_t own[2];     // the epochs of its own state
    uint64_t held[2];    // the epochs that it holds for another rank
    uint64_t image_size; // of its last checkpoint
    uint64_t parity_from, parity_members; // if it knows of a change to parity
    uint64_t iteration;
    uint64_t is_local; // its level
    struct flush_count filed;
    uint64_t kills_done[MAX_KILLS / 64];
};

enum verdict {
    PLAN_RECOVER,
    PLAN_GO_ON, // into the code after MPI_Finalize, with no rank lost
    PLAN_FINISHED,
    PLAN_NO_SPARE,    // for `culprit`
    PLAN_COPIES_LOST, // `culprit` died together with its partner, or too many of its group
};

enum { PLAN_NOBODY = -1 };

struct plan {
    enum verdict verdict;
    int culprit;
    uint64_t epoch;
    uint64_t iteration; // the furthest that a survivor has come
    int spares_left;
    // For each rank, an int: the index of the process that is to be it, and of one that has a copy.
    struct buffer holders;
    struct buffer keepers;
    struct buffer lost; // the ranks that go to spares, as ints
};

static inline bool plan_lists(const uint64_t epochs[2], uint64_t epoch) {
    return epochs[0] == epoch || epochs[1] == epoch;
}

// The process that is to be `rank`.
static inline const struct inventory *plan_holder(const struct plan *plan,
                                                  const struct inventory *processes, int rank) {
    return &processes[*BUFFER_AT(&plan->holders, int, rank)];
}

// Whether that has both its own checkpoint and what it holds for others.
bool plan_is_whole(const struct plan *plan, const struct inventory *processes, int rank);

uint64_t plan_choose_epoch(const struct inventory *processes, int count);

// Comes before the plan. Gives each successor that has the final copy its rank, and retires the
// process that had it. Returns how many have moved.
int plan_promote(struct inventory *processes, int count, int size);

struct plan plan_make(const struct inventory *processes, int count, int size,
                      const struct parity_groups *groups);
void plan_release(struct plan *plan);

#endif
