#include "recovery/repair.h"

#include "base/report.h"
#include "checkpoint/budget.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/redundancy.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/saving.h"
#include "checkpoint/schedule.h"
#include "job/ending.h"
#include "job/events.h"
#include "job/job.h"
#include "job/kills.h"
#include "job/record.h"
#include "job/roster.h"
#include "job/watchdog.h"
#include "message_log/determinants.h"
#include "message_log/level.h"
#include "message_log/local_recovery.h"
#include "migrate/evacuation.h"
#include "migrate/spare_choice.h"
#include "migrate/successor.h"
#include "monitor/fencing.h"
#include "monitor/health.h"
#include "monitor/watches.h"
#include "mpi/comms.h"
#include "mpi/requests.h"
#include "recovery/crashes.h"
#include "recovery/lost_hosts.h"
#include "recovery/shutdown.h"
#include "replay/mode.h"
#include "store/cache.h"
#include "ulfm/process_map.h"
#include "ulfm/team.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool repair_is_move;

static bool is_retired; // this process's rank has moved away

void repair_revoke(void) {
    if (mpi_lock_count_blocked())
        local_forgo("the failure met several threads of rank %d, one of them in a collective",
                    job.rank);
    local_interrupt();
    team_revoke();
    comms_revoke();
    mpi_lock_recall_blocked();
    schedule_drain();
    requests_drain();
    bulk_drain();
    evacuation_interrupt();
    flush_interrupt();
}

static enum spare_kind own_kind(void) {
    return is_retired            ? SPARE_RETIRED
           : successor_is_this() ? SPARE_SUCCESSOR
           : health_is_bad()     ? SPARE_SICK
                                 : SPARE_HEALTHY;
}

static bool take_inventory(struct repair *repair) {
    struct inventory own = {.rank = job.rank,
                            .held_rank = caches.held_rank,
                            .spare = own_kind(),
                            .succeeded = successor.rank,
                            .has_final_copy = successor.is_final,
                            .launch_number = roster_process(),
                            .is_moving = repair_is_move && job.rank != NO_RANK,
                            .nearness = repair->nearness,
                            .ready = transfer_ready_epoch(),
                            .own = {caches.own.copies[0].epoch, caches.own.copies[1].epoch},
                            .held = {caches.held.copies[0].epoch, caches.held.copies[1].epoch},
                            .image_size = caches.own.copies[caches.epoch % 2].image.size,
                            .parity_from = redundancy.parity_from,
                            .parity_members = (uint64_t)redundancy.members,
                            .iteration = schedule_iteration(),
                            .is_local = level_is_local(),
                            .filed = flush_count};
    kills_get_done(own.kills_done);
    PMPI_Comm_size(team.everyone, &repair->count);
    repair->processes = checked_calloc((size_t)repair->count, sizeof own);
    return PMPI_Allgather(&own, sizeof own, MPI_BYTE, repair->processes, sizeof own, MPI_BYTE,
                          team.everyone) == MPI_SUCCESS;
}

// Spares have not heard of a change to parity, and a failure may have cut it short.
static void agree_on_parity(const struct inventory *processes, int count) {
    uint64_t epoch = plan_choose_epoch(processes, count);
    for (const struct inventory *process = processes; process < processes + count; process++)
        if (process->parity_from) {
            redundancy_change_to_parity(epoch >= process->parity_from ? (int)process->parity_members
                                                                      : 0,
                                        process->parity_from);
            return;
        }
}

bool repair_plan(struct repair *repair, bool is_whole) {
    repair_release(repair);
    is_whole = is_whole && take_inventory(repair);
    if (is_whole && repair->processes[0].launch_number == roster_process())
        lost_hosts_await(repair->processes, repair->count);
    // No process may act on the plan, least of all leave, while another could still need it.
    if (!team_agree(is_whole))
        return false;
    determinants_close();
    bool has_moves = plan_promote(repair->processes, repair->count, job.size);
    for (int i = 0; i < repair->count; i++)
        has_moves |= repair->processes[i].is_moving;
    agree_on_parity(repair->processes, repair->count);
    repair->plan = plan_make(repair->processes, repair->count, job.size, &redundancy.groups);
    repair_is_move = has_moves && !repair->plan.lost.size;
    if (repair->plan.verdict == PLAN_RECOVER)
        repair->nearness = END_NOT_NEAR;
    return true;
}

void repair_release(struct repair *repair) {
    plan_release(&repair->plan);
    free(repair->processes);
    repair->processes = NULL;
}

__attribute__((noreturn)) static void give_up(const struct plan *plan) {
    char cause[96] = "died", message[512];
    int signal = crashes_signal_of(plan->culprit);
    if (signal)
        snprintf(cause, sizeof cause, "crashed (%s)", strsignal(signal));
    // A job without spares makes no copies.
    bool lacks_spares = plan->verdict == PLAN_NO_SPARE || !settings.spares;
    if (lacks_spares && signal)
        snprintf(
            message, sizeof message,
            "rank %d %s near iteration %llu and no spare is left; a fault of the program's own "
            "would repeat on any spare, so look for it with a debugger",
            plan->culprit, cause, (unsigned long long)plan->iteration);
    else if (lacks_spares)
        snprintf(message, sizeof message,
                 "rank %d %s near iteration %llu and no spare is left; run with --spares %d",
                 plan->culprit, cause, (unsigned long long)plan->iteration, settings.spares + 1);
    else if (redundancy.groups.count)
        snprintf(message, sizeof message,
                 "rank %d %s, and its group has lost more ranks than parity can rebuild; start the "
                 "job again with --parity-losses %d",
                 plan->culprit, cause, settings.parity_losses + 1);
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
    budget_measure();
}

static void adopt_moves(const struct plan *plan, const struct inventory *processes, int count,
                        int self) {
    if (processes[self].has_final_copy)
        take_rank(processes[self].rank);
    if (processes[self].spare == SPARE_RETIRED) {
        job.rank = NO_RANK;
        is_retired = true;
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

// A shrink keeps the order of the processes.
static void note_the_dead(const struct inventory *living, int count) {
    int launched = job.size + settings.spares;
    static bool *is_gone;
    if (!is_gone)
        is_gone = checked_calloc((size_t)launched, sizeof *is_gone);
    for (int number = 0, next = 0; number < launched; number++) {
        bool is_living = next < count && living[next].launch_number == number;
        next += is_living;
        if (is_living || is_gone[number])
            continue;
        is_gone[number] = true;
        fencing_note_death(number);
        if (job.rank == 0)
            roster_note_death(number);
    }
}

void repair_adopt(const struct repair *repair) {
    const struct plan *plan = &repair->plan;
    const struct inventory *processes = repair->processes;
    if (plan->verdict == PLAN_NO_SPARE || plan->verdict == PLAN_COPIES_LOST)
        give_up(plan);
    int self, count = repair->count;
    PMPI_Comm_rank(team.everyone, &self);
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
        // The plan does not count on a successor's copy.
        cache_keep_only(&caches.own, 0);
        cache_keep_only(&caches.held, 0);
        report_event(EVENT_FAILURE, "\"lost\":%d,\"spares\":%d", job.rank, plan->spares_left);
    }
    directory_tend();
    job.spares = plan->spares_left;
    saving_resolve(plan->epoch);
    transfer_forget();
    note_the_dead(processes, count);
    if (successor_is_this())
        return;
    caches.epoch = plan->epoch;
    cache_keep_only(&caches.own, caches.epoch);
    cache_keep_only(&caches.held, caches.epoch);
}

static bool make_communicators(void) {
    if (!process_map_survey(successor_is_this() || is_retired))
        return false;
    redundancy_choose();
    return fencing_enlist() && team_split();
}

bool repair_regroup(void) {
    team_release();
    bool done = make_communicators();
    // A rank that lacks a communicator could not revoke it, so none is used until all have it.
    if (team_tolerates_faults())
        done = team_agree(done);
    if (done)
        fencing_start();
    return done;
}

static void give_up_waiting(double seconds) {
    report_fatal("not all processes have joined the repair of the job after %.0f s; if ranks "
                 "compute longer than that between MPI calls, raise --repair-limit",
                 seconds);
}

void repair_begin(void) {
    if (replay_is_reconfiguring())
        ending_give_up(1, "a process died before a checkpoint had the new values; run with "
                          "--reconfigure again");
    if (successor_is_this())
        job.rank = NO_RANK;
    life_enter(LIFE_REPAIRING);
    events_begin();
    watchdog_start(give_up_waiting);
}

void repair_end(const struct plan *plan) {
    bool has_finished = plan->verdict == PLAN_FINISHED;
    if (job.rank == 0 && !has_finished && (plan->lost.size || repair_is_move))
        record_add_totals((struct totals){.recoveries = !repair_is_move, .moves = repair_is_move});
    watchdog_stop();
    life_enter(has_finished ? LIFE_FINISHED : LIFE_RUNNING);
    local_commit();
    // A process with no rank has no way back to the program.
    if (is_retired) {
        roster_note_role(ROSTER_RETIRED, NO_RANK);
        report_event(EVENT_RETIRED, "\"spares\":%d", job.spares);
        watches_drop_out();
    }
    if (successor_is_this() && has_finished)
        shutdown_spare();
    if (!has_finished)
        watches_update();
    if (successor_is_this())
        job.rank = successor.rank;
}
