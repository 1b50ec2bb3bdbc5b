#include "expect.h"
#include "recover/daly.h"
#include "recover/partners.h"
#include "recover/plan.h"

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
                                   .ward = (rank + RANKS - 1) % RANKS,
                                   .ready = progress[rank] >= HOLDS_WARDS ? 6 : 5,
                                   .own = {progress[rank] >= SAVED ? 6 : 4, 5},
                                   .held = {progress[rank] >= HOLDS_WARDS ? 6 : 0, 5}};
    while (spares--)
        processes[count++] = (struct inventory){.rank = -1};
    return plan_make(processes, count, RANKS, &(struct parity_groups){0});
}

static bool all_are_ready(unsigned dead, const enum progress *progress) {
    for (int rank = 0; rank < RANKS; rank++)
        if (!(dead >> rank & 1) && progress[rank] < HOLDS_WARDS)
            return false;
    return true;
}

static void check(unsigned dead, const enum progress *progress) {
    struct plan plan = plan_for(dead, progress, SPARES);
    if (dead & (dead >> 1 | dead << (RANKS - 1))) {
        EXPECT(plan.verdict == PLAN_COPIES_LOST);
    } else {
        EXPECT(plan.verdict == PLAN_RECOVER);
        EXPECT(plan.epoch == (all_are_ready(dead, progress) ? 6 : 5));
        EXPECT(plan.spares_left == SPARES - __builtin_popcount(dead));
        unsigned holders = 0;
        BUFFER_EACH(&plan.holders, const int, holder)
            holders |= 1U << *holder;
        EXPECT(__builtin_popcount(holders) == RANKS);
    }
    plan_release(&plan);
}

// Whoever dies at whatever moment of a commit, the plan takes the newest checkpoint that every
// living rank has done its part for.
static void test_every_failure(void) {
    for (unsigned dead = 0; dead < 1U << RANKS; dead++)
        for (int moment = 0; moment < STAGES * STAGES * STAGES * STAGES; moment++) {
            enum progress progress[RANKS];
            for (int rank = 0, rest = moment; rank < RANKS; rank++, rest /= STAGES)
                progress[rank] = rest % STAGES;
            check(dead, progress);
        }
}

// Of a job of two ranks, with the first one's inventory and perhaps a spare.
static void expect_verdict(struct inventory first, int count, enum verdict verdict) {
    struct plan plan =
        plan_make((struct inventory[]){first, {.rank = -1}}, count, 2, &(struct parity_groups){0});
    EXPECT(plan.verdict == verdict);
    plan_release(&plan);
}

static void check_partners(const uint64_t *hosts, int size) {
    int largest = 0;
    for (int rank = 0; rank < size; rank++) {
        int on_host = 0;
        for (int other = 0; other < size; other++)
            on_host += hosts[other] == hosts[rank];
        largest = on_host > largest ? on_host : largest;
    }
    for (int rank = 0; rank < size; rank++) {
        int partner = partners_of(rank, hosts, size).partner;
        EXPECT(partner != rank && partners_of(partner, hosts, size).ward == rank);
        EXPECT(2 * largest > size || hosts[partner] != hosts[rank]);
    }
}

// However six ranks lie on three nodes, partners are on different ones where that can be.
static void test_every_placement(void) {
    enum { SIZE = 6, HOSTS = 3, PLACEMENTS = 729 };
    for (int placement = 0; placement < PLACEMENTS; placement++) {
        uint64_t hosts[SIZE];
        for (int rank = 0, rest = placement; rank < SIZE; rank++, rest /= HOSTS)
            hosts[rank] = (uint64_t)(rest % HOSTS);
        check_partners(hosts, SIZE);
    }
}

static void test_interval(void) {
    enum { HOUR = 3600, DAY = 24 * HOUR };
    EXPECT(fabs(daly_interval(60, DAY) - 3180) < 1 && daly_interval(3 * HOUR, HOUR) == HOUR);
    EXPECT(daly_mtbf(DAY, 0, 0) == DAY && daly_mtbf(DAY, 1, 30 * DAY) == DAY);
    EXPECT(daly_mtbf(DAY, 4, HOUR) == 5 * HOUR);
}

int main(void) {
    test_interval();
    test_every_failure();
    test_every_placement();
    expect_verdict((struct inventory){0}, 2, PLAN_RECOVER);
    expect_verdict((struct inventory){0}, 1, PLAN_NO_SPARE);
    expect_verdict((struct inventory){.stage = STAGE_RETURNED}, 2, PLAN_RECOVER);
    expect_verdict((struct inventory){.stage = STAGE_RETURNED}, 1, PLAN_FINISHED);
    expect_verdict((struct inventory){.stage = STAGE_EXITING}, 2, PLAN_FINISHED);
    return 0;
}
