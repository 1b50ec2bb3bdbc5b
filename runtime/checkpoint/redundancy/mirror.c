#include "checkpoint/redundancy/mirror.h"

#include "base/spill.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/bulk.h"
#include "store/blocks.h"
#include "store/cache.h"
#include "ulfm/team.h"

enum { LONGEST_RUN = 32 * BLOCK_BYTES, WINDOW = 256 };
// A run that lies in several pieces, or on disk, needs memory of its own while it is under way.
enum { STAGED_WINDOW = 2 };

static struct outgoing outgoing;
static struct neighbours peers;
static struct copy *incoming, nothing;
static struct buffer incoming_sums, runs_out, runs_in;

static struct run run_at(const struct buffer *runs, size_t step) {
    return step < BUFFER_COUNT(runs, struct run) ? *BUFFER_AT(runs, struct run, step)
                                                 : (struct run){0};
}

static void post_runs(size_t step) {
    struct run in = run_at(&runs_in, step), out = run_at(&runs_out, step);
    bulk_receive(incoming->image.data + in.offset, in.size, peers.held_rank);
    bulk_send_part(outgoing.image, out.offset, out.size, peers.partner);
}

static void seal(void) {
    if (incoming == &nothing)
        return;
    buffer_swap(&incoming->sums, &incoming_sums);
    cache_seal(&caches.held, incoming, outgoing.epoch);
    if (outgoing.on_arrival)
        outgoing.on_arrival();
}

// Tells the partner what is coming, and hears the same from the rank whose copy this one holds.
static bool announce(void) {
    int partner = peers.partner, held_rank = peers.held_rank;
    size_t size = draft_size(outgoing.image), held_size = 0;
    struct reader log = reader_of(&caches.own.log);
    reader_take(&log, outgoing.log_sent);
    incoming_sums.size = 0;
    if (!team_exchange(log, partner, &caches.held.log, held_rank) ||
        !team_exchange(outgoing.sums, partner, &incoming_sums, held_rank) ||
        !team_exchange_bytes(&size, sizeof size, partner, &held_size, sizeof size, held_rank))
        return false;
    incoming->image.size = 0;
    buffer_extend(&incoming->image, held_size);
    return true;
}

bool mirror_start(const struct outgoing *checkpoint, struct neighbours neighbours, size_t *bytes) {
    outgoing = *checkpoint;
    peers = neighbours;
    incoming =
        peers.held_rank == MPI_PROC_NULL ? &nothing : cache_begin(&caches.held, outgoing.epoch);
    flush_let_go(incoming);
    flush_await(&caches.held.log);
    if (outgoing.distrusts_held)
        cache_empty(incoming);
    struct reader had = reader_of(&incoming->sums);
    incoming->sums.size = 0;
    if (!announce())
        return false;
    blocks_list_changes(had, reader_of(&incoming_sums), incoming->image.size, LONGEST_RUN,
                        &runs_in);
    runs_out.size = 0;
    if (!team_exchange(reader_of(&runs_in), peers.held_rank, &runs_out, peers.partner))
        return false;
    *bytes = 0;
    BUFFER_EACH(&runs_out, const struct run, run)
        *bytes += run->size;
    size_t steps =
        (runs_in.size > runs_out.size ? runs_in.size : runs_out.size) / sizeof(struct run);
    if (outgoing.must_make_way)
        spill_seal(&incoming->image);
    bool is_staged = outgoing.is_scattered || spill_needs_write(incoming->image.data) ||
                     spill_is_on_disk(draft_find(outgoing.image, 0, 1));
    size_t window = is_staged ? STAGED_WINDOW : WINDOW;
    bulk_start((struct bulk_transfer){steps, window, post_runs, NULL, seal});
    return true;
}
