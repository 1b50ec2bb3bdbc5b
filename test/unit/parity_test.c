#include "expect.h"
#include "recovery/plan.h"
#include "store/blocks.h"

#include <string.h>

enum { MOST = 7 };

static char stripe[MOST][BLOCK_BYTES];

static void work_out(struct code code, const int *known, int wanted, char *result) {
    static char sources[MOST][BLOCK_BYTES];
    struct formula formula;
    for (int i = 0; i < erasure_data(code); i++)
        memcpy(sources[i], stripe[known[i]], BLOCK_BYTES);
    erasure_derive(code, known, wanted, &formula);
    erasure_apply(&formula, sources[0], result);
}

// Any blocks of a stripe, as many as it has data, give all the others.
static void test_code(struct code code) {
    static char result[BLOCK_BYTES];
    int known[MOST] = {0, 1, 2, 3, 4, 5, 6};
    for (int position = 0; position < erasure_data(code); position++)
        for (size_t i = 0; i < BLOCK_BYTES; i += 7)
            stripe[position][i] = (char)random_below(256);
    for (int position = erasure_data(code); position < code.members; position++)
        work_out(code, known, position, stripe[position]);
    for (unsigned lost = 0; lost < 1U << code.members; lost++) {
        if (__builtin_popcount(lost) != code.losses)
            continue;
        for (int position = 0, count = 0; position < code.members; position++)
            if (!(lost >> position & 1))
                known[count++] = position;
        for (int position = 0; position < code.members; position++)
            if (lost >> position & 1) {
                work_out(code, known, position, result);
                EXPECT(memcmp(result, stripe[position], BLOCK_BYTES) == 0);
            }
    }
}

static bool shares_a_node(const struct parity_group *group, const uint64_t *hosts) {
    for (int a = 0; a < group->code.members; a++)
        for (int b = 0; b < a; b++)
            if (hosts[group->ranks[a]] == hosts[group->ranks[b]])
                return true;
    return false;
}

static void test_groups(int size, int nodes) {
    enum { MEMBERS = 3 };
    uint64_t hosts[40] = {0};
    for (int rank = 0; rank < size; rank++)
        hosts[rank] = random_below((size_t)nodes);
    struct parity_groups groups = {0};
    parity_groups_form(&groups, hosts, size, (struct code){MEMBERS, 1});
    bool is_frail = false;
    for (int rank = 0; rank < size; rank++) {
        struct parity_group group = parity_groups_of(&groups, rank);
        EXPECT(group.ranks[group.self] == rank && group.code.members < 2 * MEMBERS);
        EXPECT(group.code.members >= MEMBERS || group.code.members == size);
        is_frail |= shares_a_node(&group, hosts);
    }
    EXPECT(parity_groups_outlive_a_node(&groups, hosts) == !is_frail);
    buffer_release(&groups.ring);
}

// Two groups of four, with the even and the odd ranks. A bare rank has its image but no parity.
static void test_plan(int losses, unsigned dead, unsigned bare) {
    enum { RANKS = 8, EVEN = 0x55, ODD = 0xaa };
    struct parity_groups groups = {0};
    parity_groups_form(&groups, (uint64_t[RANKS]){0}, RANKS, (struct code){4, losses});
    struct inventory processes[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        processes[rank] = (struct inventory){.rank = dead >> rank & 1 ? -1 : rank,
                                             .ready = 5,
                                             .own = {5},
                                             .held = {bare >> rank & 1 ? 0 : 5}};
    struct plan plan = plan_make(processes, RANKS, RANKS, &groups);
    bool is_lost = ((dead & EVEN) && __builtin_popcount((dead | bare) & EVEN) > losses) ||
                   ((dead & ODD) && __builtin_popcount((dead | bare) & ODD) > losses);
    EXPECT(plan.verdict == (is_lost ? PLAN_COPIES_LOST : PLAN_RECOVER));
    plan_release(&plan);
    buffer_release(&groups.ring);
}

int main(void) {
    for (int members = 2; members <= MOST; members++)
        for (int losses = 1; losses < members; losses++)
            test_code((struct code){members, losses});
    for (int size = 2; size <= 40; size++)
        for (int nodes = 1; nodes <= 12; nodes++)
            test_groups(size, nodes);
    for (unsigned dead = 0; dead < 256; dead++)
        for (int losses = 1; losses <= 3; losses++) {
            test_plan(losses, dead, 0);
            test_plan(losses, dead, 6);
        }
    return 0;
}
