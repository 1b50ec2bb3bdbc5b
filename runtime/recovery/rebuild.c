#include "recovery/rebuild.h"

#include "base/report.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/decoding.h"
#include "checkpoint/redundancy/parity.h"
#include "checkpoint/redundancy/redundancy.h"
#include "checkpoint/redundancy/standby.h"
#include "store/cache.h"
#include "ulfm/team.h"

// The image is checked when it is restored.
static void seal_own(const struct holding *holding) {
    if (!blocks_are_sound(reader_of(&caches.own.log), holding->log_sums))
        report_fatal("the set-up log of rank %d, rebuilt from parity, fails its checksum; look for "
                     "faulty memory or a write out of bounds",
                     job.rank);
    struct copy *own = cache_begin(&caches.own, caches.epoch);
    own->sums.size = 0;
    buffer_append(&own->sums, holding->image_sums.at, holding->image_sums.left);
    cache_seal(&caches.own, own, caches.epoch);
}

bool rebuild_lost(const struct plan *plan, const struct inventory *processes) {
    struct parity_group group = parity_groups_of(&redundancy.groups, job.rank);
    enum member_state states[ERASURE_MOST_MEMBERS] = {0};
    for (int member = 0; member < group.code.members; member++) {
        int rank = group.ranks[member];
        states[member] = plan_is_whole(plan, processes, rank) ? MEMBER_WHOLE
                         : plan_lists(plan_holder(plan, processes, rank)->own, caches.epoch)
                             ? MEMBER_WITHOUT_PARITY
                             : MEMBER_LOST;
    }
    struct copy *own = states[group.self] == MEMBER_LOST ? cache_begin(&caches.own, caches.epoch)
                                                         : cache_find(&caches.own, caches.epoch);
    standby_give(own);
    struct member self = {.log = &caches.own.log, .image = &own->image, .on_rebuilt = seal_own};
    if (states[group.self] == MEMBER_WHOLE) {
        const struct copy *held = cache_find(&caches.held, caches.epoch);
        self.parity = reader_of(&held->image);
        self.manifest = reader_of(&held->sums);
    }
    return decoding_rebuild(&group, states, self);
}

static bool has_parity(const struct plan *plan, const struct inventory *processes,
                       const struct parity_group *group) {
    struct parity_group old = parity_groups_of(&redundancy.groups, job.rank);
    for (int member = 0; member < group->code.members; member++)
        if (group->ranks[member] != old.ranks[member] ||
            !plan_is_whole(plan, processes, group->ranks[member]))
            return false;
    return group->code.members == old.code.members;
}

bool rebuild_parity(const struct plan *plan, const struct inventory *processes,
                    struct cache *held) {
    struct parity_group group = parity_groups_of(&redundancy.next_groups, job.rank);
    if (has_parity(plan, processes, &group))
        return true;
    static struct draft image;
    const struct copy *own = cache_find(&caches.own, caches.epoch);
    draft_clear(&image);
    draft_borrow(&image, own->image.data, own->image.size);
    struct outgoing outgoing = {
        .epoch = caches.epoch, .image = &image, .sums = reader_of(&own->sums)};
    size_t bytes;
    return parity_start(&outgoing, &group, held, &bytes) && bulk_finish();
}
