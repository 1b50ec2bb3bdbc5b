#include "recovery/hand_over.h"

#include "checkpoint/redundancy/redundancy.h"
#include "job/job.h"
#include "recovery/rebuild.h"
#include "store/cache.h"
#include "ulfm/team.h"

// Sends the checkpoint in the cache `out` to `to`, and fills the empty cache `in` from `from`.
static bool pass_cache(struct cache *out, int to, struct cache *in, int from) {
    struct copy nothing = {0};
    struct copy *taken = from == MPI_PROC_NULL ? &nothing : cache_begin(in, caches.epoch);
    const struct copy *given = to == MPI_PROC_NULL ? &nothing : cache_find(out, caches.epoch);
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

// Fills the empty cache with the copy that this rank is now to hold, unless it has that already.
static bool renew_copies(const struct plan *plan, const struct inventory *processes,
                         struct cache *held) {
    int partner = redundancy.neighbours.partner, held_rank = redundancy.neighbours.held_rank;
    return pass_cache(&caches.own,
                      keeps(plan, processes, partner, job.rank) ? MPI_PROC_NULL : partner, held,
                      keeps(plan, processes, job.rank, held_rank) ? MPI_PROC_NULL : held_rank);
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
    return done;
}
