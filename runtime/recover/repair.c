#include "recover/repair.h"

#include "base/report.h"
#include "mpi/comms.h"
#include "mpi/requests.h"
#include "recover/kills.h"
#include "recover/plan.h"
#include "recover/schedule.h"
#include "recover/team.h"
#include "recover/watchdog.h"

static bool take_inventory(struct buffer *inventories, int *count) {
    struct inventory own = {.rank = job.rank,
                            .finished = job.finished,
                            .own = {job.own.copies[0].epoch, job.own.copies[1].epoch},
                            .held = {job.held.copies[0].epoch, job.held.copies[1].epoch},
                            .iteration = schedule_iteration()};
    kills_get_done(own.kills_done);
    PMPI_Comm_size(job.everyone, count);
    inventories->size = 0;
    return PMPI_Allgather(&own, sizeof own, MPI_BYTE,
                          buffer_extend(inventories, (size_t)*count * sizeof own), sizeof own,
                          MPI_BYTE, job.everyone) == MPI_SUCCESS;
}

static void refuse_unless_recoverable(const struct plan *plan) {
    unsigned long long iteration = plan->iteration;
    if (plan->verdict == PLAN_NO_SPARE)
        report_fatal("rank %d died near iteration %llu and no spare is left; run with --spares %d",
                     plan->culprit, iteration, job.options.spares + 1);
    if (plan->verdict == PLAN_NO_CHECKPOINT)
        report_fatal("rank %d died before the first checkpoint was complete; start the job again",
                     plan->culprit);
    if (plan->verdict == PLAN_COPIES_LOST)
        report_fatal("rank %d died, and so did rank %d, which held its checkpoint; start the job "
                     "again",
                     plan->culprit, plan_partner(plan->culprit, job.size));
}

static void adopt(const struct plan *plan, const struct inventory *processes, int count) {
    int self;
    PMPI_Comm_rank(job.everyone, &self);
    for (int i = 0; i < count; i++)
        kills_add_done(processes[i].kills_done);
    BUFFER_EACH(&plan->lost, const int, rank) {
        kills_note_death(*rank);
        if (*BUFFER_AT(&plan->holders, int, *rank) != self)
            continue;
        job.rank = *rank;
        job.is_replacement = true;
        report_set_rank(job.rank);
        report_event("failure", "\"lost\":%d,\"spares\":%d", job.rank, plan->spares_left);
    }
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

static int peer_if(bool needed, int rank) {
    return needed ? rank : MPI_PROC_NULL;
}

// Afterwards every rank's checkpoint is in two places again.
static bool hand_over(const struct plan *plan, const struct inventory *processes) {
    int partner = plan_partner(job.rank, job.size), ward = plan_ward(job.rank, job.size);
    const int *holders = BUFFER_AT(&plan->holders, int, 0);
    const struct inventory *self = &processes[holders[job.rank]];
    return pass_shelf(&job.held,
                      peer_if(!plan_lists(processes[holders[ward]].own, job.epoch), ward), &job.own,
                      peer_if(!plan_lists(self->own, job.epoch), partner)) &&
           pass_shelf(&job.own,
                      peer_if(!plan_lists(processes[holders[partner]].held, job.epoch), partner),
                      &job.held, peer_if(!plan_lists(self->held, job.epoch), ward));
}

static bool carry_out(const struct plan *plan, const struct inventory *processes, int count) {
    refuse_unless_recoverable(plan);
    adopt(plan, processes, count);
    return team_regroup() && (job.rank == NO_RANK || hand_over(plan, processes));
}

static bool try_repair(struct buffer *inventories) {
    team_revoke();
    comms_revoke();
    requests_drain();
    schedule_drain();
    team_shrink();
    int count;
    bool informed = take_inventory(inventories, &count);
    // No process may act on the plan, least of all leave, while another could still need it.
    if (!team_agree(informed))
        return false;
    const struct inventory *processes = BUFFER_AT(inventories, struct inventory, 0);
    struct plan plan = plan_make(processes, count, job.size);
    job.finished = plan.verdict == PLAN_FINISHED;
    bool done = job.finished || carry_out(&plan, processes, count);
    plan_release(&plan);
    return done;
}

void repair(void) {
    struct buffer inventories = {0};
    watchdog_start();
    while (!try_repair(&inventories))
        continue;
    watchdog_stop();
    buffer_release(&inventories);
}
