#include "checkpoint/redundancy/parity.h"

#include "base/spill.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/bulk.h"
#include "store/cache.h"
#include "ulfm/team.h"

#include <string.h>

static struct outgoing outgoing;
static struct parity_group group;
static struct cache *cache;
static struct copy *incoming;
static struct buffer manifest_bytes;
static struct manifest manifest;
static struct buffer rows;     // size_t: those that have changed
static struct buffer formulas; // one for each block of parity in a row
static struct buffer stage;    // the sources of the rows that are under way

void parity_send_block(const struct buffer *log, const struct draft *image, struct place place,
                       int to) {
    if (place.is_in_log)
        bulk_send_copy(log->data + place.offset, place.size, to);
    else
        bulk_send_part(image, place.offset, place.size, to);
}

void parity_receive_block(char *block, size_t size, int from) {
    memset(block + size, 0, BLOCK_BYTES - size);
    bulk_receive(block, size, from);
}

static size_t blocks_of_step(void) {
    return (size_t)erasure_data(group.code) * (size_t)group.code.losses;
}

static char *sources_of(size_t step, int position) {
    size_t data = (size_t)erasure_data(group.code), slot = step % parity_window(blocks_of_step());
    return stage.data + (slot * blocks_of_step() + ((size_t)position - data) * data) * BLOCK_BYTES;
}

static void post_row(size_t step) {
    struct code code = group.code;
    size_t row = *BUFFER_AT(&rows, size_t, step);
    for (int parity = erasure_data(code); parity < code.members; parity++)
        for (int position = 0; position < erasure_data(code); position++) {
            int from = erasure_member(code, erasure_stripe(code, group.self, parity), position);
            int to = erasure_member(code, erasure_stripe(code, group.self, position), parity);
            parity_receive_block(sources_of(step, parity) + (size_t)position * BLOCK_BYTES,
                                 manifest_place(&manifest, from, row, position).size,
                                 group.ranks[from]);
            parity_send_block(&caches.own.log, outgoing.image,
                              manifest_place(&manifest, group.self, row, position),
                              group.ranks[to]);
        }
}

static void encode_row(size_t step) {
    size_t row = *BUFFER_AT(&rows, size_t, step);
    int parity = erasure_data(group.code);
    BUFFER_EACH(&formulas, const struct formula, formula) {
        char *block = incoming->image.data + parity_offset(group.code, row, parity);
        erasure_apply(formula, sources_of(step, parity), block);
        spill_note_use(block, BLOCK_BYTES);
        parity++;
    }
}

static void seal(void) {
    buffer_swap(&incoming->sums, &manifest_bytes);
    cache_seal(cache, incoming, outgoing.epoch);
    if (outgoing.on_arrival)
        outgoing.on_arrival();
}

// The log only grows, and is cut back no further than to what has been sent.
static void describe_own(struct buffer *bytes) {
    static struct buffer log_sums;
    static size_t summed;
    struct draft log = {0};
    draft_borrow(&log, caches.own.log.data, caches.own.log.size);
    blocks_sum(&log, (summed < outgoing.log_sent ? summed : outgoing.log_sent) / BLOCK_BYTES,
               &log_sums);
    summed = caches.own.log.size;
    draft_release(&log);
    manifest_write(bytes, &(struct holding){caches.own.log.size, draft_size(outgoing.image),
                                            reader_of(&log_sums), outgoing.sums});
}

// Each member also gives the sum of the manifest that it overwrites. Rows are left out only if all
// have the same one.
static bool gather_manifest(struct sum base, bool *shares_base) {
    int members = group.code.members;
    struct buffer parts[ERASURE_MOST_MEMBERS] = {0};
    buffer_append(&parts[group.self], &base, sizeof base);
    describe_own(&parts[group.self]);
    bool done = true;
    for (int distance = 1; done && distance < members; distance++) {
        int to = (group.self + distance) % members,
            from = (group.self + members - distance) % members;
        done = team_exchange(reader_of(&parts[group.self]), group.ranks[to], &parts[from],
                             group.ranks[from]);
    }
    manifest_bytes.size = 0;
    *shares_base = true;
    for (struct buffer *part = parts; part < parts + members; part++) {
        struct reader bytes = reader_of(part);
        if (done) {
            *shares_base &= sums_are_equal(*READER_TAKE(&bytes, struct sum), base);
            buffer_append(&manifest_bytes, bytes.at, bytes.left);
        }
        buffer_release(part);
    }
    return done;
}

// Returns the bytes of this member in them.
static size_t list_changed_rows(struct reader base) {
    struct manifest old;
    manifest_read(&old, group.code, base);
    size_t bytes = 0;
    rows.size = 0;
    for (size_t row = 0; row < manifest.rows; row++) {
        if (manifest_rows_are_equal(&manifest, &old, row))
            continue;
        BUFFER_PUSH(&rows, size_t, row);
        for (int position = 0; position < erasure_data(group.code); position++)
            bytes += manifest_place(&manifest, group.self, row, position).size;
    }
    return bytes;
}

static void derive_formulas(void) {
    int known[ERASURE_MOST_MEMBERS];
    for (int position = 0; position < erasure_data(group.code); position++)
        known[position] = position;
    formulas.size = 0;
    for (int parity = erasure_data(group.code); parity < group.code.members; parity++)
        erasure_derive(group.code, known, parity, buffer_extend(&formulas, sizeof(struct formula)));
}

bool parity_start(const struct outgoing *checkpoint, const struct parity_group *own_group,
                  struct cache *held, size_t *bytes) {
    outgoing = *checkpoint;
    group = *own_group;
    cache = held;
    incoming = cache_begin(held, outgoing.epoch);
    flush_let_go(incoming);
    if (outgoing.distrusts_held)
        cache_empty(incoming);
    struct reader base = reader_of(&incoming->sums);
    incoming->sums.size = 0;
    bool shares_base;
    if (!gather_manifest(sum_of(base.at, base.left), &shares_base))
        return false;
    manifest_read(&manifest, group.code, reader_of(&manifest_bytes));
    *bytes = list_changed_rows(shares_base ? base : (struct reader){0}) * (size_t)group.code.losses;
    derive_formulas();
    size_t window = parity_window(blocks_of_step());
    incoming->image.size = stage.size = 0;
    buffer_extend(&incoming->image, manifest.rows * (size_t)group.code.losses * BLOCK_BYTES);
    buffer_extend(&stage, window * blocks_of_step() * BLOCK_BYTES);
    bulk_start(
        (struct bulk_transfer){BUFFER_COUNT(&rows, size_t), window, post_row, encode_row, seal});
    return true;
}
