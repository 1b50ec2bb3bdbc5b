#include "expect.h"
#include "recover/plan.h"

#include <string.h>

enum { RANKS = 4, SPARES = 2 };

// How far a rank has come with the checkpoint after epoch 5.
enum progress { NOT_BEGUN, SAVED, HOLDS_WARDS, STAGES };

static struct plan plan_for(unsigned dead, const enum progress *progress, int spares) {
    struct inventory processes[RANKS + SPARES];
    int count = 0;
    for (int rank = 0; rank < RANKS; rank++)
        if (!(dead >> rank & 1))
            processes[count++] =
                (struct inventory){.rank = rank,
                                   .own = {progress[rank] >= SAVED ? 6 : 4, 5},
                                   .held = {progress[rank] >= HOLDS_WARDS ? 6 : 0, 5}};
    while (spares--)
        processes[count++] = (struct inventory){.rank = -1};
    return plan_make(processes, count, RANKS);
}

static bool is_whole(unsigned dead, const enum progress *progress) {
    for (int rank = 0; rank < RANKS; rank++) {
        int partner = plan_partner(rank, RANKS);
        if (!(!(dead >> rank & 1) && progress[rank] >= SAVED) &&
            !(!(dead >> partner & 1) && progress[partner] >= HOLDS_WARDS))
            return false;
    }
    return true;
}

static void check(unsigned dead, const enum progress *progress) {
    struct plan plan = plan_for(dead, progress, SPARES);
    bool neighbours_died = dead & (dead >> 1 | dead << (RANKS - 1));
    if (__builtin_popcount(dead) > SPARES) {
        EXPECT(plan.verdict == PLAN_NO_SPARE);
    } else if (neighbours_died) {
        EXPECT(plan.verdict == PLAN_COPIES_LOST);
    } else {
        EXPECT(plan.verdict == PLAN_RECOVER);
        EXPECT(plan.epoch == (is_whole(dead, progress) ? 6 : 5));
        EXPECT(plan.spares_left == SPARES - __builtin_popcount(dead));
        unsigned holders = 0;
        BUFFER_EACH(&plan.holders, const int, holder)
            holders |= 1U << *holder;
        EXPECT(__builtin_popcount(holders) == RANKS);
    }
    plan_release(&plan);
}

// Whoever dies at whatever moment of a commit, the plan takes the newest whole checkpoint.
static void test_every_failure(void) {
    for (unsigned dead = 0; dead < 1U << RANKS; dead++)
        for (int moment = 0; moment < STAGES * STAGES * STAGES * STAGES; moment++) {
            enum progress progress[RANKS];
            for (int rank = 0, rest = moment; rank < RANKS; rank++, rest /= STAGES)
                progress[rank] = rest % STAGES;
            check(dead, progress);
        }
}

static void expect_verdict(const struct inventory *processes, enum verdict verdict) {
    struct plan plan = plan_make(processes, 2, 2);
    EXPECT(plan.verdict == verdict);
    plan_release(&plan);
}

int main(void) {
    test_every_failure();
    expect_verdict((struct inventory[]){{.rank = 0}, {.rank = -1}}, PLAN_NO_CHECKPOINT);
    expect_verdict((struct inventory[]){{.rank = 0, .finished = 1}, {.rank = -1}}, PLAN_FINISHED);
    return 0;
}
