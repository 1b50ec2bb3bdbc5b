// A recovery, from the failure to the resumed loop. Nothing else starts a repair.
//
//   all processes:           revoke, shrink, plan, regroup, hand-over
//   a rank that stays:       redo
//   a rank that goes back:   unwind, undo, replay, restore, resume
//
// All ranks go back, unless the recovery is local. A further death at any step leads to revoke.
// --kill-at and test/model/ have the same names for the steps.
#include "recovery/protocol.h"

#include "checkpoint/files/directory.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/schedule.h"
#include "job/job.h"
#include "job/kills.h"
#include "message_log/local_recovery.h"
#include "migrate/successor.h"
#include "mpi/call.h"
#include "reconfigure/reconfigure.h"
#include "recovery/announce.h"
#include "recovery/deferral.h"
#include "recovery/hand_over.h"
#include "recovery/repair.h"
#include "recovery/rollback.h"
#include "recovery/shutdown.h"
#include "ulfm/team.h"

static bool try_repair(struct repair *repair) {
    kills_at(POINT_REVOKE);
    repair_revoke();

    kills_at(POINT_SHRINK);
    bool is_whole = team_shrink();

    kills_at(POINT_PLAN);
    if (!repair_plan(repair, is_whole))
        return false;
    if (repair->plan.verdict == PLAN_FINISHED)
        return true;
    repair_adopt(repair);

    kills_at(POINT_REGROUP);
    if (!repair_regroup())
        return false;

    kills_at(POINT_HAND_OVER);
    if (!hand_over(&repair->plan, repair->processes))
        return false;
    // The ranks vote on whether the survivors can stay.
    return repair->plan.verdict != PLAN_RECOVER || repair_is_move || local_prepare();
}

// Every living process gets the same verdict. After PLAN_RECOVER each rank has a process that holds
// the checkpoint caches.epoch.
static enum verdict repair_job(enum nearness nearness) {
    struct repair repair = {.nearness = nearness};
    repair_begin();
    while (!try_repair(&repair))
        continue;
    repair_end(&repair.plan);
    repair_release(&repair);
    return repair.plan.verdict;
}

// After a repair. Returns whether this rank keeps its state, and has sent again what the others
// need. If not, it must go back.
static bool redo(void) {
    if (local_part() != LOCAL_STAYS)
        return false;
    announce_redo();
    if (local_redo())
        return true;
    repair_job(END_NOT_NEAR);
    return false;
}

__attribute__((noreturn)) static void fail_in_call(const char *call) {
    local_forgo("the failure met %s on rank %d", call, job.rank);
    mpi_lock_await_return();
    repair_job(END_NOT_NEAR);
    rollback_unwind();
}

static bool fail_in_logged_call(int error) {
    if (message_log_mode == MESSAGE_LOG_WAITING && !local_await())
        call_fail(ULFM_ERR_PROC_FAILED, NULL, "MPI");
    if (message_log_mode != MESSAGE_LOG_RECORDING ||
        !((team_has_news && team_take_news()) || (error && team_blames_failure(error))))
        return false;
    if (!mpi_lock_await_return())
        return true;
    repair_job(END_NOT_NEAR);
    if (!redo())
        rollback_unwind();
    return true;
}

const struct failure_handler protocol_in_calls = {fail_in_call, fail_in_logged_call,
                                                  deferral_unwind_if_due};

void protocol_fail_at_head(void) {
    do {
        repair_job(END_NOT_NEAR);
        if (!redo()) {
            rollback_begin();
            return;
        }
    } while (!local_await());
}

void protocol_fail_at_start(void) {
    repair_job(END_NOT_NEAR);
}

static void fail_on_the_way_back(void) {
    repair_job(END_NOT_NEAR);
    rollback_begin();
}

static void undo(void) {
    while (!rollback_undo())
        fail_on_the_way_back();
}

void protocol_take_over(bool is_early) {
    phase_enter(PHASE_WAITING);
    while (job.rank == NO_RANK) {
        kills_at(POINT_WAIT);
        if (!successor_await_call() && repair_job(END_NOT_NEAR) == PLAN_FINISHED)
            shutdown_spare();
    }
    rollback_begin();
    undo();
    rollback_replay_in_place(is_early);
}

void protocol_pass_main_entry(void) {
    deferral_end();
    if (!executable.has_units && !job.is_replacement)
        report_fatal("a failure came outside resil_iterate, and only a program built with resilcc "
                     "can go back from there; start the job again");
    undo();
    rollback_replay_from_main();
}

bool protocol_pass_head(struct resil_loop *loop, const struct buffer *roots) {
    bool has_changed = false;
    deferral_end();
    for (struct leg leg; routes_on_the_way(loop->route); fail_on_the_way_back()) {
        if (!rollback_undo())
            continue;
        has_changed = true;
        frames_mark_restored(loop);
        if (routes_next_leg(loop->route, &leg)) {
            rollback_replay_from_loop(loop, roots, leg);
            return true;
        }
        loop->exit = RESIL_EXIT_NONE;
        if (successor_is_this()) {
            successor_await_switch();
            continue;
        }
        rollback_restore(loop, roots);
        if (rollback_resume(loop) && reconfigure_save(loop, roots))
            return true;
    }
    loop->exit = RESIL_EXIT_OUTWARD;
    return has_changed;
}

// The same round ends the job, since it settles whether a death that only some ranks saw came in
// time to matter.
static enum verdict try_to_conclude(enum nearness nearness) {
    if (nearness != END_FINALIZING)
        directory_stop_tending();
    // Open MPI complains of each non-blocking collective that a revoke cuts short.
    bool all_came = local_await() && team_meet_at_leisure() && schedule_finish() &&
                    transfer_settle() && flush_finish(&(uint64_t){0}) &&
                    PMPI_Barrier(team.ranks) == MPI_SUCCESS;
    if (!team_tolerates_faults())
        return PLAN_FINISHED;
    return repair_job(all_came || nearness == END_EXITING ? nearness : END_NOT_NEAR);
}

enum verdict protocol_conclude(enum nearness nearness) {
    if (nearness != END_FINALIZING)
        local_forgo("the job was ending");
    enum verdict verdict;
    do
        verdict = try_to_conclude(nearness);
    while (verdict == PLAN_RECOVER && redo());
    return verdict;
}
