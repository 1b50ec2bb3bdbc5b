#include "recovery/plan.h"

#include <stdlib.h>

// The oldest epoch that a rank is ready for was in two places when the failure came. A newer one
// may be whole too, but a second death would find it with no copy.
uint64_t plan_choose_epoch(const struct inventory *processes, int count) {
    uint64_t epoch = UINT64_MAX;
    for (int i = 0; i < count; i++)
        if (processes[i].rank >= 0 && processes[i].ready < epoch)
            epoch = processes[i].ready;
    return epoch;
}

static bool has_own(const struct plan *plan, const struct inventory *processes, int rank) {
    return *BUFFER_AT(&plan->holders, int, rank) != PLAN_NOBODY &&
           plan_lists(plan_holder(plan, processes, rank)->own, plan->epoch);
}

bool plan_is_whole(const struct plan *plan, const struct inventory *processes, int rank) {
    return has_own(plan, processes, rank) &&
           plan_lists(plan_holder(plan, processes, rank)->held, plan->epoch);
}

static void note_as_lost(struct plan *plan, int rank) {
    if (plan->verdict == PLAN_RECOVER || rank < plan->culprit)
        plan->culprit = rank;
    plan->verdict = PLAN_COPIES_LOST;
}

static void find_copies(struct plan *plan, const struct inventory *processes, int count, int size) {
    int *keepers = BUFFER_AT(&plan->keepers, int, 0);
    for (int i = 0; i < count; i++)
        if (processes[i].rank >= 0 && plan_lists(processes[i].held, plan->epoch))
            keepers[processes[i].held_rank] = i;
    for (int rank = 0; rank < size; rank++)
        if (keepers[rank] == PLAN_NOBODY && !has_own(plan, processes, rank))
            note_as_lost(plan, rank);
}

static void check_group(struct plan *plan, const struct inventory *processes,
                        struct parity_group group) {
    int whole = 0;
    for (int member = 0; member < group.code.members; member++)
        whole += plan_is_whole(plan, processes, group.ranks[member]);
    for (int member = 0; whole < erasure_data(group.code) && member < group.code.members; member++)
        if (!has_own(plan, processes, group.ranks[member]))
            note_as_lost(plan, group.ranks[member]);
}

int plan_promote(struct inventory *processes, int count, int size) {
    uint64_t epoch = plan_choose_epoch(processes, count);
    bool *moves = checked_calloc((size_t)size, sizeof *moves);
    int moved = 0;
    for (struct inventory *process = processes; process < processes + count; process++) {
        process->has_final_copy = process->has_final_copy && process->ready == epoch;
        moved += process->has_final_copy;
        if (process->has_final_copy)
            moves[process->succeeded] = true;
    }
    for (struct inventory *process = processes; process < processes + count; process++)
        if (process->has_final_copy) {
            process->rank = process->succeeded;
        } else if (process->rank >= 0 && moves[process->rank]) {
            process->rank = -1;
            process->spare = SPARE_RETIRED;
        } else if (process->rank < 0) {
            // A successor's first copy may be old or torn. If it takes a rank, it gets one anew.
            process->own[0] = process->own[1] = process->held[0] = process->held[1] = 0;
        }
    free(moves);
    return moved;
}

static bool is_spare(const struct inventory *process, enum spare_kind kind) {
    return process->rank < 0 && process->spare == (int32_t)kind;
}

static void assign_spares(struct plan *plan, const struct inventory *processes, int count) {
    int *holders = BUFFER_AT(&plan->holders, int, 0);
    for (int i = 0; i < count; i++)
        if (is_spare(&processes[i], SPARE_SUCCESSOR) &&
            holders[processes[i].succeeded] == PLAN_NOBODY)
            holders[processes[i].succeeded] = i;
    // It goes through the processes twice, and takes the sick ones the second time.
    int next = 0;
    BUFFER_EACH(&plan->lost, const int, rank) {
        for (; holders[*rank] == PLAN_NOBODY && next < 2 * count; next++)
            if (is_spare(&processes[next % count], next < count ? SPARE_HEALTHY : SPARE_SICK))
                holders[*rank] = next % count;
        if (holders[*rank] == PLAN_NOBODY) {
            plan->verdict = PLAN_NO_SPARE;
            plan->culprit = *rank;
            return;
        }
        plan->spares_left--;
    }
}

struct plan plan_make(const struct inventory *processes, int count, int size,
                      const struct parity_groups *groups) {
    struct plan plan = {.verdict = PLAN_RECOVER};
    for (int rank = 0; rank < size; rank++) {
        BUFFER_PUSH(&plan.holders, int, PLAN_NOBODY);
        BUFFER_PUSH(&plan.keepers, int, PLAN_NOBODY);
    }
    uint64_t nearness = END_NOT_NEAR;
    for (int i = 0; i < count; i++) {
        nearness = processes[i].nearness > nearness ? processes[i].nearness : nearness;
        if (processes[i].iteration > plan.iteration)
            plan.iteration = processes[i].iteration;
        if (processes[i].rank < 0)
            plan.spares_left += processes[i].spare != SPARE_RETIRED;
        else
            *BUFFER_AT(&plan.holders, int, processes[i].rank) = i;
    }
    for (int rank = 0; rank < size; rank++)
        if (*BUFFER_AT(&plan.holders, int, rank) == PLAN_NOBODY)
            BUFFER_PUSH(&plan.lost, int, rank);
    plan.epoch = plan_choose_epoch(processes, count);
    if (plan.epoch && !groups->count)
        find_copies(&plan, processes, count, size);
    for (int index = 0; plan.epoch && index < groups->count; index++)
        check_group(&plan, processes, parity_groups_at(groups, index));
    if (plan.verdict == PLAN_RECOVER)
        assign_spares(&plan, processes, count);

    if (nearness == END_EXITING ||
        (nearness == END_RETURNED && (!plan.lost.size || plan.verdict != PLAN_RECOVER)))
        plan.verdict = PLAN_FINISHED;
    else if (nearness == END_FINALIZING && !plan.lost.size)
        plan.verdict = PLAN_GO_ON;
    return plan;
}

void plan_release(struct plan *plan) {
    buffer_release(&plan->holders);
    buffer_release(&plan->keepers);
    buffer_release(&plan->lost);
}
