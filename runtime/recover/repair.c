#include "recover/repair.h"

#include "base/report.h"
#include "local/deposits.h"
#include "local/level.h"
#include "local/local.h"
#include "mpi/comms.h"
#include "mpi/requests.h"
#include "recover/directory.h"
#include "recover/ending.h"
#include "recover/job.h"
#include "recover/kills.h"
#include "recover/schedule.h"
#include "recover/team.h"
#include "recover/watchdog.h"

#include <stdio.h>
#include <string.h>

static bool take_inventory(struct buffer *inventories, int *count) {
    struct inventory own = {.rank = job.rank,
                            .ward = job.held_rank,
                            .stage = job.stage,
                            .ready = job.epoch + (shelf_find(&job.held, job.epoch + 1) != NULL),
                            .own = {job.own.copies[0].epoch, job.own.copies[1].epoch},
                            .held = {job.held.copies[0].epoch, job.held.copies[1].epoch},
                            .iteration = schedule_iteration(),
                            .is_local = level_is_local(),
                            .filed = filing_count};
    kills_get_done(own.kills_done);
    PMPI_Comm_size(job.everyone, count);
    inventories->size = 0;
    return PMPI_Allgather(&own, sizeof own, MPI_BYTE,
                          buffer_extend(inventories, (size_t)*count * sizeof own), sizeof own,
                          MPI_BYTE, job.everyone) == MPI_SUCCESS;
}

__attribute__((noreturn)) static void give_up(const struct plan *plan) {
    char cause[96] = "died", message[512];
    int signal = ending_crash_of(plan->culprit);
    if (signal)
        snprintf(cause, sizeof cause, "crashed (%s)", strsignal(signal));
    // A job without spares makes no copies.
    if (plan->verdict == PLAN_NO_SPARE || !job.options.spares)
        snprintf(message, sizeof message,
                 "rank %d %s near iteration %llu and no spare is left; run with --spares %d",
                 plan->culprit, cause, (unsigned long long)plan->iteration, job.options.spares + 1);
    else
        snprintf(message, sizeof message,
                 "rank %d %s, and every copy of its state was lost with it; start the job again",
                 plan->culprit, cause);
    ending_give_up(signal ? 128 + signal : 1, message);
}

static void adopt(const struct plan *plan, const struct inventory *processes, int count) {
    int self;
    PMPI_Comm_rank(job.everyone, &self);
    for (int i = 0; i < count; i++) {
        kills_add_done(processes[i].kills_done);
        filing_rejoin(processes[i].filed);
        level_rejoin(processes[i].is_local);
    }
    BUFFER_EACH(&plan->lost, const int, rank) {
        kills_note_death(*rank);
        if (*BUFFER_AT(&plan->holders, int, *rank) != self)
            continue;
        job.rank = *rank;
        job.is_replacement = true;
        report_set_rank(job.rank);
        report_event("failure", "\"lost\":%d,\"spares\":%d", job.rank, plan->spares_left);
    }
    directory_tend();
    job.spares = plan->spares_left;
    job.epoch = plan->epoch;
    shelf_keep_only(&job.own, job.epoch);
    shelf_keep_only(&job.held, job.epoch);
}

// Sends the checkpoint on the shelf `out` to `to`, and fills the empty shelf `in` from `from`.
static bool pass_shelf(struct shelf *out, int to, struct shelf *in, int from) {
    struct copy *incoming = from == MPI_PROC_NULL ? NULL : shelf_begin(in, job.epoch);
    const struct copy *outgoing = shelf_find(out, job.epoch);
    if (!team_exchange(reader_of(&out->log), to, &in->log, from) ||
        !team_exchange(outgoing ? reader_of(&outgoing->image) : (struct reader){0}, to,
                       incoming ? &incoming->image : NULL, from))
        return false;
    if (incoming)
        shelf_seal(in, incoming, job.epoch);
    return true;
}

// Gives each replacement its rank's checkpoint.
static bool hand_over(const struct plan *plan, const struct inventory *processes) {
    const int *holders = BUFFER_AT(&plan->holders, int, 0);
    const int *keepers = BUFFER_AT(&plan->keepers, int, 0);
    int self = holders[job.rank], ward = job.held_rank;
    bool gives = keepers[ward] == self && !plan_lists(processes[holders[ward]].own, job.epoch);
    bool takes = !plan_lists(processes[self].own, job.epoch);
    return pass_shelf(&job.held, gives ? ward : MPI_PROC_NULL, &job.own,
                      takes ? processes[keepers[job.rank]].rank : MPI_PROC_NULL);
}

static bool keeps(const struct plan *plan, const struct inventory *processes, int keeper,
                  int rank) {
    const struct inventory *process = &processes[*BUFFER_AT(&plan->holders, int, keeper)];
    return process->ward == rank && plan_lists(process->held, job.epoch);
}

// Afterwards every rank's checkpoint is in two places again. Partners change when a replacement is
// on another node, and an old copy goes only when all the new ones have arrived.
static bool restore_copies(const struct plan *plan, const struct inventory *processes) {
    struct shelf incoming = SHELF_EMPTY;
    struct neighbours next = job.neighbours;
    bool takes_part = job.rank != NO_RANK && job.epoch;
    bool takes = takes_part && !keeps(plan, processes, job.rank, next.ward);
    bool done = team_agree(
        !takes_part ||
        (hand_over(plan, processes) &&
         pass_shelf(&job.own,
                    keeps(plan, processes, next.partner, job.rank) ? MPI_PROC_NULL : next.partner,
                    &incoming, takes ? next.ward : MPI_PROC_NULL)));
    if (done)
        job.held_rank = next.ward;
    if (done && takes)
        shelf_swap(&job.held, &incoming);
    shelf_release(&incoming);
    return done;
}

static bool carry_out(const struct plan *plan, const struct inventory *processes, int count) {
    if (plan->verdict == PLAN_NO_SPARE || plan->verdict == PLAN_COPIES_LOST)
        give_up(plan);
    adopt(plan, processes, count);
    kills_at(POINT_REGROUP);
    if (!team_regroup())
        return false;
    kills_at(POINT_HAND_OVER);
    return restore_copies(plan, processes) && (plan->verdict != PLAN_RECOVER || local_prepare());
}

static bool try_repair(struct buffer *inventories, enum verdict *verdict) {
    kills_at(POINT_REVOKE);
    local_interrupt();
    team_revoke();
    comms_revoke();
    schedule_drain();
    requests_drain();
    filing_interrupt();
    kills_at(POINT_SHRINK);
    bool is_whole = team_shrink();
    kills_at(POINT_PLAN);
    int count = 0;
    bool informed = is_whole && take_inventory(inventories, &count);
    // No process may act on the plan, least of all leave, while another could still need it.
    if (!team_agree(informed))
        return false;
    deposits_close();
    const struct inventory *processes = BUFFER_AT(inventories, struct inventory, 0);
    struct plan plan = plan_make(processes, count, job.size);
    *verdict = plan.verdict;
    if (plan.verdict == PLAN_RECOVER)
        job.stage = STAGE_RUNNING;
    bool done = plan.verdict == PLAN_FINISHED || carry_out(&plan, processes, count);
    plan_release(&plan);
    return done;
}

static void give_up_waiting(double seconds) {
    report_fatal("not all processes have joined the repair of the job after %.0f s; if ranks "
                 "compute longer than that between MPI calls, raise --repair-limit",
                 seconds);
}

enum verdict repair(void) {
    struct buffer inventories = {0};
    enum verdict verdict;
    job.is_repairing = true;
    watchdog_start(give_up_waiting);
    while (!try_repair(&inventories, &verdict))
        continue;
    watchdog_stop();
    job.is_repairing = false;
    local_commit();
    job.finished = verdict == PLAN_FINISHED;
    buffer_release(&inventories);
    job.stage = STAGE_RUNNING;
    return verdict;
}
