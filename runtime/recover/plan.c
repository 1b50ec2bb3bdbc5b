#include "recover/plan.h"

enum { NOBODY = -1 };

// Returns a rank whose state at `epoch` no process has, or NOBODY.
static int first_missing(const struct inventory *processes, const int *holders, int size,
                         uint64_t epoch) {
    for (int rank = 0; rank < size; rank++) {
        int holder = holders[rank], partner = holders[plan_partner(rank, size)];
        if (!(holder != NOBODY && plan_lists(processes[holder].own, epoch)) &&
            !(partner != NOBODY && plan_lists(processes[partner].held, epoch)))
            return rank;
    }
    return NOBODY;
}

static void choose_epoch(struct plan *plan, const struct inventory *processes, int count,
                         int size) {
    const int *holders = BUFFER_AT(&plan->holders, int, 0);
    uint64_t newest = 0;
    for (int i = 0; i < count; i++)
        for (int copy = 0; copy < 2; copy++)
            newest = processes[i].own[copy] > newest ? processes[i].own[copy] : newest;
    // No rank starts a checkpoint before all have ended the one before, so only two can be whole.
    for (uint64_t epoch = newest; epoch && epoch + 1 >= newest; epoch--) {
        plan->culprit = first_missing(processes, holders, size, epoch);
        if (plan->culprit == NOBODY) {
            plan->epoch = epoch;
            return;
        }
    }
    plan->verdict = PLAN_NO_CHECKPOINT;
    BUFFER_EACH(&plan->lost, const int, rank) {
        int partner = holders[plan_partner(*rank, size)];
        plan->culprit = *rank;
        if (partner == NOBODY || (newest > 1 && !plan_lists(processes[partner].held, newest))) {
            plan->verdict = PLAN_COPIES_LOST;
            return;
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
    for (int rank = 0; rank < size; rank++)
        BUFFER_PUSH(&plan.holders, int, NOBODY);
    for (int i = 0; i < count; i++) {
        if (processes[i].finished)
            plan.verdict = PLAN_FINISHED;
        if (processes[i].iteration > plan.iteration)
            plan.iteration = processes[i].iteration;
        if (processes[i].rank < 0)
            plan.spares_left++;
        else
            *BUFFER_AT(&plan.holders, int, processes[i].rank) = i;
    }
    if (plan.verdict == PLAN_FINISHED)
        return plan;
    for (int rank = 0; rank < size; rank++)
        if (*BUFFER_AT(&plan.holders, int, rank) == NOBODY)
            BUFFER_PUSH(&plan.lost, int, rank);
    choose_epoch(&plan, processes, count, size);
    assign_spares(&plan, processes, count);
    return plan;
}

void plan_release(struct plan *plan) {
    buffer_release(&plan->holders);
    buffer_release(&plan->lost);
}
