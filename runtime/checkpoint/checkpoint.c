#include "checkpoint/checkpoint.h"

#include "base/context.h"
#include "checkpoint/files/file_rollback.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/files/removed_files.h"
#include "checkpoint/meetings.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/saving.h"
#include "checkpoint/schedule.h"
#include "checkpoint/stopping.h"
#include "files/mute.h"
#include "files/provider.h"
#include "files/undo_log.h"
#include "job/kills.h"
#include "job/output.h"
#include "job/process_map.h"
#include "job/record.h"
#include "message_log/level.h"
#include "message_log/local.h"
#include "migrate/clone.h"
#include "migrate/evacuation.h"
#include "monitor/orders.h"
#include "mpi/comms.h"
#include "mpi/transit.h"
#include "state/image_layout.h"
#include "state/layout.h"
#include "state/obstacles.h"
#include "state/providers.h"
#include "state/type_map.h"
#include "ulfm/team.h"

#include <limits.h>

_Static_assert(sizeof(struct checkpoint_header) == CHECKPOINT_HEADER_SIZE, "the format says so");

static bool warned, told_of_guess;
static enum transfer mode;
static bool is_torn; // some rank's image is not what it has sent

static void check_spares(struct problem *problem) {
    struct problem own = {0};
    if (layout_first_pinned() && !process_map_spares_lie_alike())
        problem_set(&own,
                    "memory that has no type belongs to %s or points into it, and a spare has its "
                    "libraries or its stack at other addresses than rank %d; give all processes "
                    "the same libraries, LD_PRELOAD and `ulimit -s`, where `setarch -R` is allowed",
                    layout_first_pinned(), job.rank);
    problem_add(problem, &own);
}

const struct findings *checkpoint_examine(const struct resil_loop *loop,
                                          const struct buffer *roots) {
    static struct findings findings;
    struct problem *problem = &findings.problem;
    if (loop->route == ROUTE_NONE) {
        *problem = *routes_problem();
        return &findings;
    }
    const struct anchors *anchors = &route_at(loop->route)->anchors;
    const struct resil_site *site = frames_site_of(loop);
    scan_for_fixups(roots, anchors, &findings);
    struct problem of_frames = {0};
    frames_check(loop, &of_frames);
    problem_add(problem, &of_frames);
    check_spares(problem);
    obstacles_check(problem);
    providers_audit(problem);
    // With no instrumenter, the program itself answers for all that it does not protect.
    if (job.has_units)
        foreign_check_audit(&anchors->audit, problem);
    if (!job.has_units && requests_first())
        problem_set(
            problem,
            "%s: a request of %s is pending between two steps; complete it in the step that "
            "starts it, or build with resilcc",
            site->file, requests_first()->call);
    return &findings;
}

static bool elect_speaker(bool has_news, bool *elected) {
    int lowest = has_news ? job.rank : INT_MAX;
    if (PMPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, job.ranks) != MPI_SUCCESS)
        return false;
    *elected = lowest == job.rank;
    return true;
}

static void warn_of_skip(const char *reason) {
    report_warning(!warned, "no checkpoint at iteration %llu, nor while this lasts: %s",
                   (unsigned long long)schedule_iteration(), reason);
}

static bool refuse(const struct problem *problem) {
    bool elected;
    if (!elect_speaker(problem_found(problem), &elected))
        return false;
    if (elected && !job.epoch)
        report_fatal("%s", problem->text);
    if (elected)
        warn_of_skip(problem->text);
    warned = true;
    // No rank runs on while the speaker ends the job.
    return job.epoch || PMPI_Barrier(job.ranks) == MPI_SUCCESS;
}

static bool tell_of_guess(const struct problem *guess) {
    bool elected;
    if (!elect_speaker(problem_found(guess), &elected))
        return false;
    if (elected)
        report_say("%s has no clear type, so what looks like a pointer in it is taken for one",
                   guess->text);
    told_of_guess = true;
    return true;
}

static struct outgoing save(const struct resil_loop *loop, const struct buffer *roots,
                            const struct findings *findings, const struct tally *ballot) {
    static struct draft image;
    size_t log_size = job.own.log.size;
    routes_log_input();
    // A repair cuts the log back, and only a rank that goes back reads it anew.
    if (job.own.log.size != log_size)
        local_forgo("the failure came while a checkpoint was being committed");

    kills_at(POINT_SAVE);
    const struct route *route = route_at(loop->route);
    draft_clear(&image);
    BUFFER_PUSH(&image.bytes, struct checkpoint_header,
                schedule_position(ballot->iteration, ballot->wants_file), route->leg);
    image_draft(&image, roots, &route->anchors, findings);
    output_mark(job.rank, job.epoch + 1);
    return mode == TRANSFER_LEAN ? saving_promise(&image) : saving_copy(&image);
}

// The program's memory has stood for the new image so far. The old one is not needed once every
// rank has done its part.
static bool overwrite_last(void) {
    if (PMPI_Barrier(job.ranks) != MPI_SUCCESS)
        return false;
    kills_at(POINT_OVERWRITE);
    is_torn = !saving_keep_promise();
    return true;
}

static bool commit(const struct resil_loop *loop, const struct buffer *roots,
                   const struct findings *findings, const struct tally *ballot) {
    bool files = flush_is_possible() && (ballot->wants_file || ballot->wants_stop);
    bool is_for_move = evacuation_begins(ballot) || evacuation_switches(ballot);
    mode =
        transfer_choose(ballot, files || is_for_move || frames_site_of(loop)->kind == RESIL_REGION);
    clone_await();
    // The process that is to leave may be writing.
    if (evacuation_switches(ballot) && !flush_finish(&(uint64_t){0}))
        return false;
    if (!transfer_settle() || (files && !flush_make_room(ballot->wants_stop)))
        return false;
    double start = context_now();
    uint64_t epoch = job.epoch + 1;
    struct outgoing outgoing = save(loop, roots, findings, ballot);
    double seconds_to_save = context_now() - start;
    if (files)
        type_map_write((struct landmarks){roots, &route_at(loop->route)->anchors.kept}, false);

    kills_at(POINT_SEND);
    if (!transfer_send(outgoing, mode) || (mode == TRANSFER_LEAN && !overwrite_last()) ||
        (files && !flush_prepare(cache_find(&job.own, epoch), cache_find(&job.held, epoch),
                                 ballot->iteration)))
        return false;

    kills_at(POINT_COMMIT);
    struct {
        int64_t is_torn, time;
    } greatest = {is_torn, undo_log_time()};
    if (PMPI_Allreduce(MPI_IN_PLACE, &greatest, 2, MPI_INT64_T, MPI_MAX, job.ranks) != MPI_SUCCESS)
        return false;
    is_torn = greatest.is_torn;
    undo_log_hear_time(greatest.time);
    job.epoch = epoch;
    if (files)
        flush_start();
    if (mode == TRANSFER_OVERLAP) {
        transfer_overlap(seconds_to_save);
        file_rollback_extend_epoch();
    } else {
        file_rollback_begin_epoch(files);
    }
    level_settle(ballot);
    local_begin_interval();
    return true;
}

static void report_checkpoint(const struct tally *ballot, double seconds) {
    size_t bytes = cache_find(&job.own, job.epoch)->image.size;
    orders_note_checkpoint();
    record_add_totals((struct totals){.checkpoints = 1, .checkpoint_seconds = seconds});
    report_event("checkpoint",
                 "\"iteration\":%llu,\"bytes\":%zu,\"sent\":%zu,\"transfer\":\"%s\","
                 "\"seconds\":" SECONDS_FORMAT,
                 (unsigned long long)schedule_iteration(), bytes, transfer_bytes(),
                 transfer_names[mode], IN_PARTS(seconds));
    if (job.epoch > 1)
        return;
    report_event("set-up", "\"bytes\":%llu,\"seconds\":" SECONDS_FORMAT,
                 (unsigned long long)ballot->log_bytes, IN_PARTS(ballot->setup_seconds));
    if (job.spares)
        report_say("first checkpoint: %.1f MB on rank 0; the largest set-up log has %.1f MB, and "
                   "takes up to %.1f s to replay",
                   1e-6 * (double)bytes, 1e-6 * (double)ballot->log_bytes, ballot->setup_seconds);
}

// The ranks stand still while they vote, so no message is received before it is sent: the cut is
// consistent if the two balances are zero.
static struct tally fill_ballot(const struct findings *findings, uint64_t iteration) {
    struct tally ballot = {.has_problem = problem_found(&findings->problem),
                           .has_guess = problem_found(&findings->guess),
                           .has_told_of_guess = told_of_guess,
                           .has_removed_files = removed_files_exist(),
                           .is_busy = transit_unfinished(),
                           .wants_file = schedule_wants_file(),
                           .wants_stop = stopping_is_wanted(),
                           .has_order = orders_are_waiting(),
                           .message_balance = requests_message_balance,
                           .collective_balance = comms_collective_balance(),
                           .iteration = iteration,
                           .log_bytes = job.own.log.size,
                           .setup_seconds = context_now() - job.start_time};
    level_vote(&ballot);
    transfer_vote(&ballot);
    evacuation_vote(&ballot);
    return ballot;
}

static bool is_in_transit(const struct tally *ballot) {
    return !ballot->has_problem && !ballot->collective_balance &&
           (ballot->message_balance || ballot->is_busy);
}

// Takes every message out of the network. Gives LATE if one never comes, as when its communicator
// has been freed.
static enum arrival settle(struct tally *ballot, const struct findings *findings) {
    kills_at(POINT_SETTLE);
    double deadline = context_now() + team_patience();
    enum arrival arrival = ARRIVED;
    while (arrival == ARRIVED && is_in_transit(ballot)) {
        if (!transit_progress())
            return FAILED;
        *ballot = fill_ballot(findings, ballot->iteration);
        ballot->is_absent = context_now() > deadline;
        arrival = meetings_vote(ballot);
    }
    return arrival;
}

static void skip_for_lateness(const struct resil_site *site) {
    struct problem problem = {0};
    problem_set(&problem,
                "%s:%d: not every rank and message came to the head of the loop within %.0f s",
                site->file, site->line, team_patience());
    if (job.rank == 0)
        warn_of_skip(problem.text);
    warned = true;
    team_lose_patience();
}

static bool attempt(const struct resil_loop *loop, const struct buffer *roots,
                    struct tally *ballot) {
    const struct findings *findings = checkpoint_examine(loop, roots);
    const struct resil_site *site = frames_site_of(loop);
    // What was written before the cut will not be written again.
    mute_flush();
    *ballot = fill_ballot(findings, schedule_iteration());
    enum arrival arrival = meetings_meet(ballot);
    if (arrival == ARRIVED && is_in_transit(ballot) &&
        (arrival = settle(ballot, findings)) == ARRIVED) {
        // The messages have changed the state.
        *ballot = fill_ballot(findings = checkpoint_examine(loop, roots), ballot->iteration);
        arrival = meetings_vote(ballot);
    }
    if (arrival == LATE && !meetings_are_over())
        skip_for_lateness(site);
    if (arrival != ARRIVED)
        return arrival == LATE;

    struct problem problem = findings->problem;
    if (ballot->has_removed_files && !ballot->has_problem &&
        !removed_files_compare(&problem, &ballot->has_problem))
        return false;
    if (ballot->collective_balance && !ballot->has_problem)
        problem_set(&problem,
                    "%s:%d: some ranks have started a collective before the head of the loop, and "
                    "others have not; start it in the same iteration on all",
                    site->file, site->line);
    if (ballot->collective_balance || ballot->has_problem)
        return refuse(&problem);
    warned = false;
    ballot->wants_file =
        evacuation_begins(ballot) || (ballot->wants_file && !evacuation_switches(ballot));
    told_of_guess = ballot->has_told_of_guess;
    return (!ballot->has_guess || told_of_guess || tell_of_guess(&findings->guess)) &&
           commit(loop, roots, findings, ballot);
}

static bool follow_orders(const struct tally *ballot) {
    struct order order;
    struct answer answer = {.iteration = ballot->iteration,
                            .file = flush_is_possible() ? flush_count.current : 0};
    if (!orders_share(&order) || !evacuation_begin(&order, &answer))
        return false;
    if (order.kind)
        orders_answer(answer);
    return true;
}

bool checkpoint_take(const struct resil_loop *loop, const struct buffer *roots) {
    double start = context_now();
    double last_transfer = mode == TRANSFER_OVERLAP ? bulk_seconds() : 0;
    uint64_t before = job.epoch;
    struct tally ballot;
    do {
        is_torn = false;
        if (!attempt(loop, roots, &ballot))
            return false;
        if (is_torn)
            transfer_give_up_lean();
    } while (is_torn);
    double cost = context_now() - start;
    if (job.rank == 0 && job.epoch != before)
        report_checkpoint(&ballot, cost);
    if (job.epoch != before && ballot.wants_stop) {
        stopping_stop();
        return false;
    }
    if (job.epoch != before && evacuation_begins(&ballot) && !follow_orders(&ballot))
        return false;
    if (job.epoch != before && evacuation_switches(&ballot) && !evacuation_switch())
        return false;
    schedule_note_checkpoint(ballot.iteration, cost + last_transfer, ballot.wants_file);
    return true;
}
