#include "recovery/repair.h"

#include "base/report.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/saving.h"
#include "checkpoint/schedule.h"
#include "job/ending.h"
#include "job/events.h"
#include "job/job.h"
#include "job/kills.h"
#include "job/record.h"
#include "job/watchdog.h"
#include "message_log/determinants.h"
#include "message_log/level.h"
#include "message_log/local.h"
#include "migrate/evacuation.h"
#include "migrate/spare_choice.h"
#include "migrate/successor.h"
#include "monitor/health.h"
#include "monitor/roster.h"
#include "monitor/watches.h"
#include "mpi/comms.h"
#include "mpi/requests.h"
#include "reconfigure/reconfigure.h"
#include "ulfm/team.h"

#include <stdio.h>
#include <string.h>

static enum spare_kind own_kind(void) {
    return job.is_retired        ? SPARE_RETIRED
           : successor_is_this() ? SPARE_SUCCESSOR
           : health_is_bad()     ? SPARE_SICK
                                 : SPARE_HEALTHY;
}

static bool take_inventory(struct buffer *inventories, int *count) {
    struct inventory own = {.rank = job.rank,
                            .held_rank = job.held_rank,
                            .spare = own_kind(),
                            .succeeded = successor.rank,
                            .has_final_copy = successor.is_final,
                            .launch_number = roster_process(),
                            .is_moving = job.is_moving && job.rank != NO_RANK,
                            .stage = job.stage,
                            .ready = transfer_ready_epoch(),
                            .own = {job.own.copies[0].epoch, job.own.copies[1].epoch},
                            .held = {job.held.copies[0].epoch, job.held.copies[1].epoch},
                            .iteration = schedule_iteration(),
                            .is_local = level_is_local(),
                            .filed = flush_count};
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
    else if (job.groups.count)
        snprintf(message, sizeof message,
                 "rank %d %s, and its group has lost more ranks than parity can rebuild; start the "
                 "job again with --parity-losses %d",
                 plan->culprit, cause, job.options.parity_losses + 1);
    else
        snprintf(message, sizeof message,
                 "rank %d %s, and every copy of its state was lost with it; start the job again",
                 plan->culprit, cause);
    ending_give_up(signal ? 128 + signal : 1, message);
}

static void take_rank(int rank) {
    job.rank = rank;
    job.is_replacement = true;
    successor.rank = NO_RANK;
    report_set_rank(rank);
}

static void adopt_moves(const struct plan *plan, const struct inventory *processes, int count,
                        int self) {
    if (processes[self].has_final_copy)
        take_rank(processes[self].rank);
    if (processes[self].spare == SPARE_RETIRED) {
        job.rank = NO_RANK;
        job.is_retired = true;
    }
    successor.is_final = false;
    if (successor_is_this())
        successor.process = *BUFFER_AT(&plan->holders, int, successor.rank);
    int own_successor = NO_PROCESS;
    for (int i = 0; i < count; i++)
        if (processes[i].rank < 0 && processes[i].spare == SPARE_SUCCESSOR &&
            processes[i].succeeded == job.rank)
            own_successor = i;
    evacuation_rejoin(own_successor);
}

static void adopt(const struct plan *plan, const struct inventory *processes, int count) {
    int self;
    PMPI_Comm_rank(job.everyone, &self);
    adopt_moves(plan, processes, count, self);
    for (int i = 0; i < count; i++) {
        kills_add_done(processes[i].kills_done);
        flush_rejoin(processes[i].filed);
        level_rejoin(processes[i].is_local);
    }
    BUFFER_EACH(&plan->lost, const int, rank) {
        kills_note_death(*rank);
        if (*BUFFER_AT(&plan->holders, int, *rank) != self)
            continue;
        take_rank(*rank);
        // A successor's copy may be old or torn, and the plan does not count on it.
        cache_keep_only(&job.own, 0);
        cache_keep_only(&job.held, 0);
        report_event("failure", "\"lost\":%d,\"spares\":%d", job.rank, plan->spares_left);
    }
    directory_tend();
    job.spares = plan->spares_left;
    saving_resolve(plan->epoch);
    transfer_forget();
    watches_note_living(processes, count);
    if (successor_is_this())
        return;
    job.epoch = plan->epoch;
    cache_keep_only(&job.own, job.epoch);
    cache_keep_only(&job.held, job.epoch);
}

static bool carry_out(const struct plan *plan, const struct inventory *processes, int count) {
    if (plan->verdict == PLAN_NO_SPARE || plan->verdict == PLAN_COPIES_LOST)
        give_up(plan);
    adopt(plan, processes, count);
    kills_at(POINT_REGROUP);
    if (!team_regroup())
        return false;
    kills_at(POINT_HAND_OVER);
    return transfer_restore(plan, processes) &&
           (plan->verdict != PLAN_RECOVER || job.is_moving || local_prepare());
}

static bool try_repair(struct buffer *inventories, enum verdict *verdict) {
    kills_at(POINT_REVOKE);
    local_interrupt();
    team_revoke();
    comms_revoke();
    schedule_drain();
    requests_drain();
    bulk_drain();
    evacuation_interrupt();
    flush_interrupt();
    kills_at(POINT_SHRINK);
    bool is_whole = team_shrink();
    kills_at(POINT_PLAN);
    int count = 0;
    bool informed = is_whole && take_inventory(inventories, &count);
    // No process may act on the plan, least of all leave, while another could still need it.
    if (!team_agree(informed))
        return false;
    determinants_close();
    struct inventory *processes = BUFFER_AT(inventories, struct inventory, 0);
    bool has_moves = plan_promote(processes, count, job.size);
    for (int i = 0; i < count; i++)
        has_moves |= processes[i].is_moving;
    struct plan plan = plan_make(processes, count, job.size, &job.groups);
    job.is_moving = has_moves && !plan.lost.size;
    *verdict = plan.verdict;
    if (plan.verdict == PLAN_RECOVER)
        job.stage = STAGE_RUNNING;
    bool done = plan.verdict == PLAN_FINISHED || carry_out(&plan, processes, count);
    if (done && job.rank == 0 && (plan.lost.size || job.is_moving))
        record_add_totals((struct totals){.recoveries = !job.is_moving, .moves = job.is_moving});
    plan_release(&plan);
    return done;
}

static void give_up_waiting(double seconds) {
    report_fatal("not all processes have joined the repair of the job after %.0f s; if ranks "
                 "compute longer than that between MPI calls, raise --repair-limit",
                 seconds);
}

// A process with no rank has no way back to the program.
static void leave_if_needless(void) {
    if (job.is_retired) {
        roster_note_role(ROSTER_RETIRED, NO_RANK);
        report_event("retired", "\"spares\":%d", job.spares);
        ending_drop_out();
    }
    if (successor_is_this() && job.finished)
        job_end_spare();
}

enum verdict repair(void) {
    if (reconfigure_is_under_way())
        ending_give_up(1, "a process died before a checkpoint had the new values; run with "
                          "--reconfigure again");
    if (successor_is_this())
        job.rank = NO_RANK;
    struct buffer inventories = {0};
    enum verdict verdict;
    job.is_repairing = true;
    events_begin();
    watchdog_start(give_up_waiting);
    while (!try_repair(&inventories, &verdict))
        continue;
    watchdog_stop();
    job.is_repairing = false;
    local_commit();
    job.finished = verdict == PLAN_FINISHED;
    buffer_release(&inventories);
    job.stage = STAGE_RUNNING;
    leave_if_needless();
    if (!job.finished)
        watches_update();
    if (successor_is_this())
        job.rank = successor.rank;
    return verdict;
}
