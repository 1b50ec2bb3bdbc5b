#include "recovery/hand_over.h"

#include "checkpoint/redundancy/redundancy.h"
#include "checkpoint/redundancy/standby.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/saving.h"
#include "job/job.h"
#include "recovery/rebuild.h"
#include "store/cache.h"
#include "ulfm/team.h"

// Sends the checkpoint in the cache `out` to `to`, and fills the empty cache `in` from `from`.
static bool pass_cache(struct cache *out, int to, struct cache *in, int from) {
    struct copy nothing = {0};
    struct copy *taken = from == MPI_PROC_NULL ? &nothing : cache_begin(in, caches.epoch);
    const struct copy *given = to == MPI_PROC_NULL ? &nothing : cache_find(out, caches.epoch);
    if (from != MPI_PROC_NULL)
        standby_give(taken);
    taken->image.size = taken->sums.size = 0;
    if (!team_exchange(reader_of(&out->log), to, &in->log, from) ||
        !team_exchange(reader_of(&given->image), to, &taken->image, from) ||
        !team_exchange(reader_of(&given->sums), to, &taken->sums, from)) {
        taken->sums.size = 0;
        return false;
    }
    cache_seal(in, taken, caches.epoch);
    return true;
}

// Gives each replacement its rank's checkpoint.
static bool return_copies(const struct plan *plan, const struct inventory *processes) {
    const int *holders = BUFFER_AT(&plan->holders, int, 0);
    const int *keepers = BUFFER_AT(&plan->keepers, int, 0);
    int self = holders[job.rank], held_rank = caches.held_rank;
    bool gives =
        keepers[held_rank] == self && !plan_lists(processes[holders[held_rank]].own, caches.epoch);
    bool takes = !plan_lists(processes[self].own, caches.epoch);
    return pass_cache(&caches.held, gives ? held_rank : MPI_PROC_NULL, &caches.own,
                      takes ? processes[keepers[job.rank]].rank : MPI_PROC_NULL);
}

static bool keeps(const struct plan *plan, const struct inventory *processes, int keeper,
                  int rank) {
    const struct inventory *process = plan_holder(plan, processes, keeper);
    return process->held_rank == rank && plan_lists(process->held, caches.epoch);
}

// A rank that has lost its copy is no less safe for waiting a little longer, and the job need not
// wait with it.
static bool is_renewed_later(const struct plan *plan, const struct inventory *processes, int rank) {
    return *BUFFER_AT(&plan->keepers, int, rank) == PLAN_NOBODY &&
           plan_holder(plan, processes, rank)->image_size >= LEAST_TO_OVERLAP;
}

static bool is_renewed_now(const struct plan *plan, const struct inventory *processes, int keeper,
                           int rank) {
    return !keeps(plan, processes, keeper, rank) && !is_renewed_later(plan, processes, rank);
}

// Fills the empty cache with the copy that this rank is now to hold, unless it has that already.
static bool renew_copies(const struct plan *plan, const struct inventory *processes,
                         struct cache *held) {
    int partner = redundancy.neighbours.partner, held_rank = redundancy.neighbours.held_rank;
    return pass_cache(
        &caches.own, is_renewed_now(plan, processes, partner, job.rank) ? partner : MPI_PROC_NULL,
        held, is_renewed_now(plan, processes, job.rank, held_rank) ? held_rank : MPI_PROC_NULL);
}

static bool start_late_copies(const struct plan *plan, const struct inventory *processes) {
    if (job.rank == NO_RANK || !caches.epoch || redundancy.groups.count)
        return true;
    bool gives = is_renewed_later(plan, processes, job.rank);
    bool takes = is_renewed_later(plan, processes, caches.held_rank);
    if (takes)
        cache_release(&caches.held);
    return !(gives || takes) || transfer_renew(saving_describe(), gives, takes);
}

static bool restore(const struct plan *plan, const struct inventory *processes,
                    struct cache *held) {
    return redundancy.groups.count
               ? rebuild_lost(plan, processes) && rebuild_parity(plan, processes, held)
               : return_copies(plan, processes) && renew_copies(plan, processes, held);
}

// Partners and groups change when a replacement is on another node, and what is held for the old
// ones goes only when all that is new has arrived.
bool hand_over(const struct plan *plan, const struct inventory *processes) {
    struct cache held = CACHE_EMPTY;
    bool done = team_agree(job.rank == NO_RANK || !caches.epoch || restore(plan, processes, &held));
    if (done)
        redundancy_adopt();
    if (done && cache_find(&held, caches.epoch))
        cache_swap(&caches.held, &held);
    cache_release(&held);
    return done && start_late_copies(plan, processes);
}
