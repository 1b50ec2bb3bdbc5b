#include "recovery/rebuild.h"

#include "base/report.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/parity.h"
#include "checkpoint/redundancy/redundancy.h"
#include "store/cache.h"
#include "ulfm/team.h"

#include <string.h>

// One lost member is rebuilt at a time. A step is one of its blocks.
static struct {
    struct parity_group group;
    int lost;
    int helpers[ERASURE_MOST_MEMBERS]; // as many members as a stripe has data
    struct manifest manifest;
    struct draft image;     // a helper's
    struct buffer formulas; // the lost member's, one for each of its positions
    struct buffer stage;
} work;

static size_t row_of(size_t step) {
    return step / (size_t)erasure_data(work.group.code);
}

static int position_of(size_t step) {
    return (int)(step % (size_t)erasure_data(work.group.code));
}

// A helper's position in the stripe in which the lost member has `position`.
static int position_beside(int helper, int position) {
    struct code code = work.group.code;
    return erasure_position(code, helper, erasure_stripe(code, work.lost, position));
}

static void give_block(size_t step) {
    struct code code = work.group.code;
    int position = position_beside(work.group.self, position_of(step));
    int to = work.group.ranks[work.lost];
    if (position < erasure_data(code))
        parity_send_block(&work.image,
                          manifest_place(&work.manifest, work.group.self, row_of(step), position),
                          to);
    else
        bulk_send(cache_find(&caches.held, caches.epoch)->image.data +
                      parity_offset(code, row_of(step), position),
                  BLOCK_BYTES, to);
}

static char *sources_of(size_t step) {
    size_t data = (size_t)erasure_data(work.group.code);
    return work.stage.data + step % parity_window(data) * data * BLOCK_BYTES;
}

static void take_blocks(size_t step) {
    int data = erasure_data(work.group.code);
    for (int i = 0; i < data; i++) {
        int helper = work.helpers[i], position = position_beside(helper, position_of(step));
        size_t size = position < data
                          ? manifest_place(&work.manifest, helper, row_of(step), position).size
                          : BLOCK_BYTES;
        parity_receive_block(sources_of(step) + (size_t)i * BLOCK_BYTES, size,
                             work.group.ranks[helper]);
    }
}

static void decode_block(size_t step) {
    static char block[BLOCK_BYTES];
    struct place place = manifest_place(&work.manifest, work.lost, row_of(step), position_of(step));
    struct buffer *to =
        place.is_in_log ? &caches.own.log : &cache_begin(&caches.own, caches.epoch)->image;
    erasure_apply(BUFFER_AT(&work.formulas, struct formula, position_of(step)), sources_of(step),
                  block);
    memcpy(to->data + place.offset, block, place.size);
}

// The image is checked when it is restored.
static void seal_own(void) {
    const struct holding *holding = &work.manifest.members[work.lost];
    if (!blocks_are_sound(reader_of(&caches.own.log), holding->log_sums))
        report_fatal("the set-up log of rank %d, rebuilt from parity, fails its checksum; look for "
                     "faulty memory or a write out of bounds",
                     job.rank);
    struct copy *own = cache_begin(&caches.own, caches.epoch);
    buffer_append(&own->sums, holding->image_sums.at, holding->image_sums.left);
    cache_seal(&caches.own, own, caches.epoch);
}

static void prepare_to_decode(void) {
    struct code code = work.group.code;
    int data = erasure_data(code), known[ERASURE_MOST_MEMBERS];
    for (int position = 0; position < data; position++) {
        for (int i = 0; i < data; i++)
            known[i] = position_beside(work.helpers[i], position);
        erasure_derive(code, known, position,
                       buffer_extend(&work.formulas, sizeof(struct formula)));
    }
    buffer_extend(&work.stage, parity_window((size_t)data) * (size_t)data * BLOCK_BYTES);
    struct copy *own = cache_begin(&caches.own, caches.epoch);
    own->image.size = own->sums.size = 0;
    buffer_extend(&own->image, work.manifest.members[work.lost].image_size);
    buffer_extend(&caches.own.log, work.manifest.members[work.lost].log_size);
}

static bool deliver(struct reader manifest, struct bulk_transfer bulk_transfer) {
    manifest_read(&work.manifest, work.group.code, manifest);
    const struct holding *holding = &work.manifest.members[work.lost];
    bulk_transfer.steps = blocks_in(holding->log_size) + blocks_in(holding->image_size);
    bulk_transfer.window = parity_window((size_t)erasure_data(work.group.code));
    if (work.lost == work.group.self)
        prepare_to_decode();
    bulk_start(bulk_transfer);
    return bulk_finish();
}

static bool receive_own(void) {
    struct buffer manifest = {0};
    bool done = team_exchange((struct reader){0}, MPI_PROC_NULL, &manifest,
                              work.group.ranks[work.helpers[0]]) &&
                deliver(reader_of(&manifest), (struct bulk_transfer){.post = take_blocks,
                                                                     .arrive = decode_block,
                                                                     .finish = seal_own});
    buffer_release(&manifest);
    buffer_release(&work.formulas);
    buffer_release(&work.stage);
    return done;
}

static void borrow_own_image(void) {
    const struct copy *own = cache_find(&caches.own, caches.epoch);
    draft_clear(&work.image);
    draft_borrow(&work.image, own->image.data, own->image.size);
}

static bool help(void) {
    struct reader manifest = reader_of(&cache_find(&caches.held, caches.epoch)->sums);
    int to = work.helpers[0] == work.group.self ? work.group.ranks[work.lost] : MPI_PROC_NULL;
    borrow_own_image();
    return team_exchange(manifest, to, NULL, MPI_PROC_NULL) &&
           deliver(manifest, (struct bulk_transfer){.post = give_block});
}

bool rebuild_lost(const struct plan *plan, const struct inventory *processes) {
    work.group = parity_groups_of(&redundancy.groups, job.rank);
    int helpers = 0;
    bool helps = false;
    for (int member = 0; member < work.group.code.members; member++)
        if (helpers < erasure_data(work.group.code) &&
            plan_is_whole(plan, processes, work.group.ranks[member])) {
            work.helpers[helpers++] = member;
            helps |= member == work.group.self;
        }
    for (work.lost = 0; work.lost < work.group.code.members; work.lost++) {
        if (plan_lists(plan_holder(plan, processes, work.group.ranks[work.lost])->own,
                       caches.epoch))
            continue;
        if (work.lost == work.group.self ? !receive_own() : helps && !help())
            return false;
    }
    return true;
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
    borrow_own_image();
    struct outgoing outgoing = {.epoch = caches.epoch,
                                .image = &work.image,
                                .sums = reader_of(&cache_find(&caches.own, caches.epoch)->sums)};
    size_t bytes;
    return parity_start(&outgoing, &group, held, &bytes) && bulk_finish();
}
