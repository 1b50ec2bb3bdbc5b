#include "recover/plan.h"

// The oldest epoch that a rank is ready for is no older than any commit, and was in two places when
// the failure came. A newer one may be whole too, but a second death would find it with no copy.
static void choose_epoch(struct plan *plan, const struct inventory *processes, int count,
                         int size) {
    const int *holders = BUFFER_AT(&plan->holders, int, 0);
    int *keepers = BUFFER_AT(&plan->keepers, int, 0);
    plan->epoch = UINT64_MAX;
    for (int i = 0; i < count; i++)
        if (processes[i].rank >= 0 && processes[i].ready < plan->epoch)
            plan->epoch = processes[i].ready;
    if (plan->epoch == 0)
        return;
    for (int i = 0; i < count; i++)
        if (processes[i].rank >= 0 && plan_lists(processes[i].held, plan->epoch))
            keepers[processes[i].ward] = i;
    for (int rank = size; rank-- > 0;) {
        int holder = holders[rank];
        if (keepers[rank] == PLAN_NOBODY &&
            (holder == PLAN_NOBODY || !plan_lists(processes[holder].own, plan->epoch))) {
            plan->verdict = PLAN_COPIES_LOST;
            plan->culprit = rank;
        }
    }
}

static void assign_spares(struct plan *plan, const struct inventory *processes, int count) {
    int next = 0;
    BUFFER_EACH(&plan->lost, const int, rank) {
        while (next < count && processes[next].rank >= 0)
            next++;
        if (next == count) {
            plan->verdict = PLAN_NO_SPARE;
            plan->culprit = *rank;
            return;
        }
        *BUFFER_AT(&plan->holders, int, *rank) = next++;
        plan->spares_left--;
    }
}

struct plan plan_make(const struct inventory *processes, int count, int size) {
    struct plan plan = {.verdict = PLAN_RECOVER};
    for (int rank = 0; rank < size; rank++) {
        BUFFER_PUSH(&plan.holders, int, PLAN_NOBODY);
        BUFFER_PUSH(&plan.keepers, int, PLAN_NOBODY);
    }
    uint64_t stage = STAGE_RUNNING;
    for (int i = 0; i < count; i++) {
        stage = processes[i].stage > stage ? processes[i].stage : stage;
        if (processes[i].iteration > plan.iteration)
            plan.iteration = processes[i].iteration;
        if (processes[i].rank < 0)
            plan.spares_left++;
        else
            *BUFFER_AT(&plan.holders, int, processes[i].rank) = i;
    }
    for (int rank = 0; rank < size; rank++)
        if (*BUFFER_AT(&plan.holders, int, rank) == PLAN_NOBODY)
            BUFFER_PUSH(&plan.lost, int, rank);
    choose_epoch(&plan, processes, count, size);
    if (plan.verdict == PLAN_RECOVER)
        assign_spares(&plan, processes, count);

    if (stage == STAGE_EXITING ||
        (stage == STAGE_RETURNED && (!plan.lost.size || plan.verdict != PLAN_RECOVER)))
        plan.verdict = PLAN_FINISHED;
    else if (stage == STAGE_FINALIZING && !plan.lost.size)
        plan.verdict = PLAN_GO_ON;
    return plan;
}

void plan_release(struct plan *plan) {
    buffer_release(&plan->holders);
    buffer_release(&plan->keepers);
    buffer_release(&plan->lost);
}
