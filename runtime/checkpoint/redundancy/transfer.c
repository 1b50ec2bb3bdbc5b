#include "checkpoint/redundancy/transfer.h"

#include "base/context.h"
#include "base/report.h"
#include "checkpoint/budget.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/mirror.h"
#include "checkpoint/redundancy/parity.h"
#include "checkpoint/redundancy/redundancy.h"
#include "checkpoint/schedule.h"
#include "store/cache.h"
#include "ulfm/team.h"

// An overlapped transfer is spread over so many times the pause.
enum { SPREAD = 8 };

static bool is_unsettled; // caches.epoch may not have arrived everywhere
static bool has_restless_state;
static size_t bytes_sent;
static double start;
static uint64_t iteration;

bool transfer_is_needed(void) {
    return settings.spares || flush_needs_held_copy();
}

void transfer_vote(struct tally *own) {
    own->bytes_sent = bytes_sent;
    own->has_restless_state = has_restless_state;
    own->must_last = schedule_is_requested();
}

bool transfer_is_lean(bool lacks_memory) {
    return settings.transfer == TRANSFER_UNSET ? lacks_memory || redundancy.members
                                               : settings.transfer == TRANSFER_LEAN;
}

enum transfer transfer_choose(const struct tally *all, bool lacks_memory, bool must_last) {
    enum transfer asked = settings.transfer;
    if (!settings.spares)
        return TRANSFER_WAIT;
    if (transfer_is_lean(lacks_memory))
        return all->has_restless_state ? TRANSFER_WAIT : TRANSFER_LEAN;
    if (must_last || all->must_last || !caches.epoch)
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
    redundancy.distrusted_copies = 2;
}

static void report_arrival(void) {
    if (job.rank == 0 && is_unsettled)
        report_event(EVENT_TRANSFER, "\"iteration\":%llu,\"seconds\":" SECONDS_FORMAT,
                     (unsigned long long)iteration, IN_PARTS(context_now() - start));
}

bool transfer_send(struct outgoing outgoing, enum transfer mode) {
    if (!transfer_is_needed())
        return true;
    outgoing.on_arrival = report_arrival;
    outgoing.must_make_way = mode == TRANSFER_OVERLAP && !budget_is_ample();
    outgoing.distrusts_held = redundancy.distrusted_copies > 0;
    redundancy.distrusted_copies -= outgoing.distrusts_held;
    bool has_started =
        redundancy.groups.count
            ? parity_start(&outgoing, &redundancy.own_group, &caches.held, &bytes_sent)
            : mirror_start(&outgoing, redundancy.neighbours, &bytes_sent);
    return has_started && (mode == TRANSFER_OVERLAP || bulk_finish());
}

void transfer_overlap(double pause) {
    is_unsettled = true;
    start = context_now();
    iteration = schedule_iteration();
    bulk_spread(SPREAD * pause);
}

bool transfer_renew(struct outgoing outgoing, bool gives, bool takes) {
    static const double bytes_a_second = 1e9;
    struct neighbours peers = {.partner = gives ? redundancy.neighbours.partner : MPI_PROC_NULL,
                               .held_rank =
                                   takes ? redundancy.neighbours.held_rank : MPI_PROC_NULL};
    outgoing.must_make_way = true;
    if (!mirror_start(&outgoing, peers, &(size_t){0}))
        return false;
    bulk_spread(takes ? (double)draft_size(outgoing.image) / bytes_a_second : 0);
    return true;
}

size_t transfer_bytes(void) {
    return bytes_sent;
}

bool transfer_settle(void) {
    if (!bulk_finish() || (is_unsettled && PMPI_Barrier(team.ranks) != MPI_SUCCESS))
        return false;
    is_unsettled = false;
    return true;
}

uint64_t transfer_ready_epoch(void) {
    if (is_unsettled && !cache_find(&caches.held, caches.epoch))
        return caches.epoch - 1;
    return caches.epoch + (cache_find(&caches.held, caches.epoch + 1) != NULL);
}

void transfer_forget(void) {
    is_unsettled = false;
}
