#include "checkpoint/redundancy/decoding.h"

#include "base/spill.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/parity.h"
#include "ulfm/team.h"

// One lost member is rebuilt at a time. A step is one of its blocks.
static struct {
    struct parity_group group;
    int lost;
    int helpers[ERASURE_MOST_MEMBERS]; // as many members as a stripe has data
    struct member self;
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
        parity_send_block(work.self.log, &work.image,
                          manifest_place(&work.manifest, work.group.self, row_of(step), position),
                          to);
    else
        bulk_send(work.self.parity.at + parity_offset(code, row_of(step), position), BLOCK_BYTES,
                  to);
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
    struct buffer *to = place.is_in_log ? work.self.log : work.self.image;
    erasure_apply(BUFFER_AT(&work.formulas, struct formula, position_of(step)), sources_of(step),
                  block);
    spill_copy(to->data + place.offset, block, place.size);
}

static void finish(void) {
    work.self.on_rebuilt(&work.manifest.members[work.lost]);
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
    work.self.image->size = 0;
    buffer_extend(work.self.image, work.manifest.members[work.lost].image_size);
    buffer_extend(work.self.log, work.manifest.members[work.lost].log_size);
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
                                                                     .finish = finish});
    buffer_release(&manifest);
    buffer_release(&work.formulas);
    buffer_release(&work.stage);
    return done;
}

static bool help(void) {
    int to = work.helpers[0] == work.group.self ? work.group.ranks[work.lost] : MPI_PROC_NULL;
    draft_clear(&work.image);
    draft_borrow(&work.image, work.self.image->data, work.self.image->size);
    return team_exchange(work.self.manifest, to, NULL, MPI_PROC_NULL) &&
           deliver(work.self.manifest, (struct bulk_transfer){.post = give_block});
}

bool decoding_rebuild(const struct parity_group *group, const enum member_state *states,
                      struct member self) {
    work.group = *group;
    work.self = self;
    int helpers = 0;
    bool helps = false;
    for (int member = 0; member < group->code.members; member++)
        if (helpers < erasure_data(group->code) && states[member] == MEMBER_WHOLE) {
            work.helpers[helpers++] = member;
            helps |= member == group->self;
        }
    for (work.lost = 0; work.lost < group->code.members; work.lost++)
        if (states[work.lost] == MEMBER_LOST &&
            (work.lost == group->self ? !receive_own() : helps && !help()))
            return false;
    return true;
}
