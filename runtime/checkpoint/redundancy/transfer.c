#include "checkpoint/redundancy/transfer.h"

#include "base/context.h"
#include "base/report.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/mirror.h"
#include "checkpoint/redundancy/parity.h"
#include "checkpoint/redundancy/rebuild.h"
#include "checkpoint/schedule.h"
#include "job/process_map.h"
#include "message_log/level.h"

// Less than this is sent in a few milliseconds.
enum { LEAST_TO_OVERLAP = 16 << 20 };
// An overlapped transfer is spread over so many times the pause.
enum { SPREAD = 8 };

static bool is_unsettled; // job.epoch may not have arrived everywhere
static bool has_restless_state;
static int distrusted_copies;
static size_t bytes_sent;
static double start;
static uint64_t iteration;

bool transfer_is_needed(void) {
    return job.options.spares || flush_needs_held_copy();
}

void transfer_vote(struct tally *own) {
    own->bytes_sent = bytes_sent;
    own->has_restless_state = has_restless_state;
    own->must_last = schedule_is_requested();
    own->shuns_rollback = level_is_relied_on();
}

enum transfer transfer_choose(const struct tally *all, bool must_last) {
    enum transfer asked = job.options.transfer;
    if (!job.options.spares)
        return TRANSFER_WAIT;
    if (asked == TRANSFER_LEAN || (asked == TRANSFER_UNSET && job.options.parity))
        return all->has_restless_state ? TRANSFER_WAIT : TRANSFER_LEAN;
    if (must_last || all->must_last || !job.epoch)
        return TRANSFER_WAIT;
    if (asked != TRANSFER_UNSET)
        return asked;
    return all->bytes_sent >= LEAST_TO_OVERLAP && !all->shuns_rollback ? TRANSFER_OVERLAP
                                                                       : TRANSFER_WAIT;
}

void transfer_give_up_lean(void) {
    if (job.rank == 0)
        report_warning(true, "a thread changes the state during checkpoints, so each rank keeps "
                             "one more image from now on");
    has_restless_state = true;
    distrusted_copies = 2;
}

static void report_arrival(void) {
    if (job.rank == 0 && is_unsettled)
        report_event("transfer", "\"iteration\":%llu,\"seconds\":" SECONDS_FORMAT,
                     (unsigned long long)iteration, IN_PARTS(context_now() - start));
}

bool transfer_send(struct outgoing outgoing, enum transfer mode) {
    if (!transfer_is_needed())
        return true;
    outgoing.on_arrival = report_arrival;
    outgoing.distrusts_held = distrusted_copies > 0;
    distrusted_copies -= outgoing.distrusts_held;
    bool has_started = job.groups.count
                           ? parity_start(&outgoing, &job.group, &job.held, &bytes_sent)
                           : mirror_start(&outgoing, &bytes_sent);
    return has_started && (mode == TRANSFER_OVERLAP || bulk_finish());
}

void transfer_overlap(double pause) {
    is_unsettled = true;
    start = context_now();
    iteration = schedule_iteration();
    bulk_spread(SPREAD * pause);
}

size_t transfer_bytes(void) {
    return bytes_sent;
}

bool transfer_settle(void) {
    if (is_unsettled && (!bulk_finish() || PMPI_Barrier(job.ranks) != MPI_SUCCESS))
        return false;
    is_unsettled = false;
    return true;
}

uint64_t transfer_ready_epoch(void) {
    if (is_unsettled && !cache_find(&job.held, job.epoch))
        return job.epoch - 1;
    return job.epoch + (cache_find(&job.held, job.epoch + 1) != NULL);
}

void transfer_forget(void) {
    is_unsettled = false;
}

static bool restore(const struct plan *plan, const struct inventory *processes,
                    struct cache *held) {
    return job.groups.count
               ? rebuild_lost(plan, processes) && rebuild_parity(plan, processes, held)
               : mirror_hand_over(plan, processes) && mirror_renew(plan, processes, held);
}

// Partners and groups change when a replacement is on another node, and what is held for the old
// ones goes only when all that is new has arrived.
bool transfer_restore(const struct plan *plan, const struct inventory *processes) {
    struct cache held = CACHE_EMPTY;
    bool done = team_agree(job.rank == NO_RANK || !job.epoch || restore(plan, processes, &held));
    if (done)
        process_map_adopt();
    if (done && cache_find(&held, job.epoch))
        cache_swap(&job.held, &held);
    cache_release(&held);
    return done;
}
