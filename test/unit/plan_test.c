#include "checkpoint/daly.h"
#include "checkpoint/redundancy/partners.h"
#include "expect.h"
#include "recovery/plan.h"

enum { RANKS = 4, SPARES = 2 };

// How far a rank has come with the checkpoint after epoch 5.
enum progress { NOT_BEGUN, SAVED, HOLDS_COPY, STAGES };

static struct plan plan_for(unsigned dead, const enum progress *progress, int spares) {
    struct inventory processes[RANKS + SPARES];
    int count = 0;
    for (int rank = 0; rank < RANKS; rank++)
        if (!(dead >> rank & 1))
            processes[count++] =
                (struct inventory){.rank = rank,
                                   .held_rank = (rank + RANKS - 1) % RANKS,
                                   .ready = progress[rank] >= HOLDS_COPY ? 6 : 5,
                                   .own = {progress[rank] >= SAVED ? 6 : 4, 5},
                                   .held = {progress[rank] >= HOLDS_COPY ? 6 : 0, 5}};
    while (spares--)
        processes[count++] = (struct inventory){.rank = -1};
    return plan_make(processes, count, RANKS, &(struct parity_groups){0});
}

static bool all_are_ready(unsigned dead, const enum progress *progress) {
    for (int rank = 0; rank < RANKS; rank++)
        if (!(dead >> rank & 1) && progress[rank] < HOLDS_COPY)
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

// Two ranks at epoch 5, then a sick spare, a healthy one and the successor of rank 1.
static struct plan plan_with_successor(int dead, uint64_t final_copy, int *moved) {
    struct inventory all[] = {
        {.rank = 0, .held_rank = 1, .ready = 5, .own = {4, 5}, .held = {4, 5}},
        {.rank = 1, .held_rank = 0, .ready = 5, .own = {4, 5}, .held = {4, 5}},
        {.rank = -1, .spare = SPARE_SICK},
        {.rank = -1, .spare = SPARE_HEALTHY},
        {.rank = -1,
         .spare = SPARE_SUCCESSOR,
         .succeeded = 1,
         .has_final_copy = final_copy > 0,
         .ready = final_copy,
         .own = {0, final_copy},
         .held = {0, final_copy}}};
    if (dead >= 0)
        all[dead] = (struct inventory){.rank = -1, .spare = SPARE_RETIRED};
    *moved = plan_promote(all, 5, 2);
    return plan_make(all, 5, 2, &(struct parity_groups){0});
}

static void test_successors(void) {
    static const struct {
        uint64_t final_copy;
        int dead, moved, holders[2], spares_left;
    } cases[] = {{5, -1, 1, {0, 4}, 2}, {5, 1, 1, {0, 4}, 2},  {5, 0, 1, {3, 4}, 1},
                 {0, -1, 0, {0, 1}, 3}, {3, -1, 0, {0, 1}, 3}, {0, 1, 0, {0, 4}, 2},
                 {0, 0, 0, {3, 1}, 2}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int moved;
        struct plan plan = plan_with_successor(cases[i].dead, cases[i].final_copy, &moved);
        EXPECT(plan.verdict == PLAN_RECOVER && plan.epoch == 5 && moved == cases[i].moved);
        EXPECT(plan.spares_left == cases[i].spares_left);
        for (int rank = 0; rank < 2; rank++)
            EXPECT(*BUFFER_AT(&plan.holders, int, rank) == cases[i].holders[rank]);
        plan_release(&plan);
    }
}

static void test_keeping_partners(void) {
    const uint64_t before[] = {1, 2, 3, 4}, elsewhere[] = {1, 9, 3, 4}, crowded[] = {1, 3, 3, 4};
    EXPECT(partners_on_one_node(before, elsewhere, 4) == 0);
    EXPECT(partners_on_one_node(before, crowded, 4) == 1);
    EXPECT(partners_on_one_node(crowded, crowded, 4) == 0);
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
        EXPECT(partner != rank && partners_of(partner, hosts, size).held_rank == rank);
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
    test_successors();
    test_keeping_partners();
    expect_verdict((struct inventory){0}, 2, PLAN_RECOVER);
    expect_verdict((struct inventory){0}, 1, PLAN_NO_SPARE);
    expect_verdict((struct inventory){.nearness = END_RETURNED}, 2, PLAN_RECOVER);
    expect_verdict((struct inventory){.nearness = END_RETURNED}, 1, PLAN_FINISHED);
    expect_verdict((struct inventory){.nearness = END_EXITING}, 2, PLAN_FINISHED);
    return 0;
}
