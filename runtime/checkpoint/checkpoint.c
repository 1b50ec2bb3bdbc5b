#include "checkpoint/checkpoint.h"

#include "base/context.h"
#include "checkpoint/budget.h"
#include "checkpoint/cadence.h"
#include "checkpoint/files/file_rollback.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/files/removed_files.h"
#include "checkpoint/meetings.h"
#include "checkpoint/participant.h"
#include "checkpoint/redundancy/bulk.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/saving.h"
#include "checkpoint/schedule.h"
#include "checkpoint/stopping.h"
#include "checkpoint/unchanged.h"
#include "files/mute.h"
#include "files/undo_log.h"
#include "job/kills.h"
#include "job/output.h"
#include "job/record.h"
#include "mpi/comms.h"
#include "mpi/hooks.h"
#include "mpi/synchronous.h"
#include "mpi/transit.h"
#include "mpi/windows.h"
#include "state/image_layout.h"
#include "state/layout.h"
#include "state/obstacles.h"
#include "state/providers.h"
#include "state/type_map.h"
#include "store/cache.h"
#include "ulfm/process_map.h"
#include "ulfm/team.h"

#include <limits.h>

_Static_assert(sizeof(struct checkpoint_header) == CHECKPOINT_HEADER_SIZE, "the format says so");

const struct participant *const *participants;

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
    windows_complete_native();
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
    if (executable.has_units)
        foreign_check_audit(&anchors->audit, problem);
    if (!executable.has_units && requests_first())
        problem_set(
            problem,
            "%s: a request of %s is pending between two steps; complete it in the step that "
            "starts it, or build with resilcc",
            site->file, requests_first()->call);
    return &findings;
}

static void warn_of_skip(const char *reason) {
    report_warning(!warned, "no checkpoint at iteration %llu, nor while this lasts: %s",
                   (unsigned long long)schedule_iteration(), reason);
}

static bool refuse(const struct problem *problem) {
    int speaker;
    if (!team_elect(problem_found(problem) ? 0 : NO_CLAIM, &speaker))
        return false;
    if (speaker == job.rank && !caches.epoch)
        report_fatal("%s", problem->text);
    if (speaker == job.rank)
        warn_of_skip(problem->text);
    warned = true;
    // No rank runs on while the speaker ends the job.
    return caches.epoch || PMPI_Barrier(team.ranks) == MPI_SUCCESS;
}

static bool tell_of_guess(const struct problem *guess) {
    int speaker;
    if (!team_elect(problem_found(guess) ? 0 : NO_CLAIM, &speaker))
        return false;
    if (speaker == job.rank)
        report_say(
            "%s has no clear type, so what looks like a pointer in it is taken for one; that "
            "is right unless a number there equals an address, and a type with pointer members "
            "ends the guess",
            guess->text);
    told_of_guess = true;
    return true;
}

void checkpoint_await_readers(void) {
    flush_await(&caches.own.log);
    TELL_PARTICIPANTS(release_caches);
}

static const struct draft *draft_image(const struct resil_loop *loop, const struct buffer *roots,
                                       const struct findings *findings,
                                       const struct tally *ballot) {
    static struct draft image = {.bytes = IMAGE_BUFFER};
    size_t log_size = caches.own.log.size;
    routes_log_input();
    // A repair cuts the log back, and only a rank that goes back reads it anew.
    if (caches.own.log.size != log_size)
        logger->forgo("the failure came while a checkpoint was being committed");

    kills_at(POINT_SAVE);
    const struct route *route = route_at(loop->route);
    draft_clear(&image);
    BUFFER_PUSH(&image.bytes, struct checkpoint_header,
                schedule_position(ballot->iteration, ballot->wants_file), route->leg);
    image_draft(&image, roots, &route->anchors, findings);
    return &image;
}

// The program's memory has stood for the new image so far. The old one is not needed once every
// rank has done its part.
static bool overwrite_last(void) {
    if (PMPI_Barrier(team.ranks) != MPI_SUCCESS)
        return false;
    kills_at(POINT_OVERWRITE);
    is_torn = !saving_keep_promise();
    return true;
}

static bool commit(const struct resil_loop *loop, const struct buffer *roots,
                   const struct findings *findings, const struct tally *ballot) {
    bool files = flush_is_possible() && (ballot->wants_file || ballot->wants_stop);
    TELL_PARTICIPANTS(release_caches);
    if (!transfer_settle() || (files && !flush_make_room(ballot->wants_stop)))
        return false;
    double start = context_now();
    uint64_t epoch = caches.epoch + 1;
    const struct draft *image = draft_image(loop, roots, findings, ballot);
    bool is_lean;
    if (!budget_plan(draft_size(image), &is_lean))
        return false;
    mode = transfer_choose(ballot, is_lean, files || frames_site_of(loop)->kind == RESIL_REGION);
    output_mark(job.rank, epoch);
    struct outgoing outgoing = mode == TRANSFER_LEAN ? saving_promise(image) : saving_copy(image);
    double seconds_to_save = context_now() - start;
    if (files)
        type_map_write((struct landmarks){roots, &route_at(loop->route)->anchors.kept}, false);

    kills_at(POINT_SEND);
    if (!transfer_send(outgoing, mode) || (mode == TRANSFER_LEAN && !overwrite_last()) ||
        (files && !flush_prepare(cache_find(&caches.own, epoch), cache_find(&caches.held, epoch),
                                 ballot->iteration)))
        return false;

    kills_at(POINT_COMMIT);
    struct {
        int64_t is_torn, time;
    } greatest = {is_torn, undo_log_time()};
    if (PMPI_Allreduce(MPI_IN_PLACE, &greatest, 2, MPI_INT64_T, MPI_MAX, team.ranks) != MPI_SUCCESS)
        return false;
    is_torn = greatest.is_torn;
    undo_log_hear_time(greatest.time);
    caches.epoch = epoch;
    if (files)
        flush_start();
    if (mode == TRANSFER_OVERLAP) {
        transfer_overlap(seconds_to_save);
        file_rollback_extend_epoch();
    } else {
        file_rollback_begin_epoch(files);
    }
    TELL_PARTICIPANTS(commit, ballot);
    return true;
}

static void report_checkpoint(const struct tally *ballot, double seconds) {
    size_t bytes = cache_find(&caches.own, caches.epoch)->image.size;

    record_add_totals((struct totals){.checkpoints = 1, .checkpoint_seconds = seconds});
    report_event(EVENT_CHECKPOINT,
                 "\"iteration\":%llu,\"bytes\":%zu,\"sent\":%zu,\"transfer\":\"%s\","
                 "\"unread\":%zu,\"seconds\":" SECONDS_FORMAT,
                 (unsigned long long)schedule_iteration(), bytes, transfer_bytes(),
                 transfer_names[mode], unchanged_bytes(), IN_PARTS(seconds));
    if (caches.epoch > 1)
        return;
    report_event(EVENT_SET_UP, "\"bytes\":%llu,\"seconds\":" SECONDS_FORMAT,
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

                           .message_balance = requests_message_balance,
                           .collective_balance = comms_collective_balance(),
                           .iteration = iteration,
                           .log_bytes = caches.own.log.size,
                           .setup_seconds = context_now() - cadence_set_up_start};
    transfer_vote(&ballot);
    TELL_PARTICIPANTS(vote, &ballot);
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
    bool has_synchronous_sends = ballot->has_synchronous_sends;
    enum arrival arrival = ARRIVED;
    while (arrival == ARRIVED && is_in_transit(ballot)) {
        if (!transit_progress())
            return FAILED;
        *ballot = fill_ballot(findings, ballot->iteration);
        ballot->is_absent = context_now() > deadline;
        arrival = meetings_vote(ballot);
    }
    bool has_settled = arrival == ARRIVED && !ballot->message_balance && !ballot->is_busy;
    return has_settled && has_synchronous_sends && !synchronous_keep_unmatched() ? FAILED : arrival;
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
    requests_collect_freed();
    const struct findings *findings = checkpoint_examine(loop, roots);
    const struct resil_site *site = frames_site_of(loop);
    // What was written before the cut will not be written again.
    mute_flush();
    *ballot = fill_ballot(findings, schedule_iteration());
    ballot->has_synchronous_sends = synchronous_find_unfinished();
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
    told_of_guess = ballot->has_told_of_guess;
    if (ballot->has_guess && !told_of_guess && !tell_of_guess(&findings->guess))
        return false;
    EACH_PARTICIPANT(participant, prepare)
        if (!participant->prepare(ballot))
            return false;
    return commit(loop, roots, findings, ballot);
}

bool checkpoint_take(const struct resil_loop *loop, const struct buffer *roots) {
    double start = context_now();
    double last_transfer = mode == TRANSFER_OVERLAP ? bulk_seconds() : 0;
    uint64_t before = caches.epoch;
    struct tally ballot;
    do {
        is_torn = false;
        if (!attempt(loop, roots, &ballot))
            return false;
        if (is_torn)
            transfer_give_up_lean();
    } while (is_torn);
    double cost = context_now() - start;
    if (job.rank == 0 && caches.epoch != before)
        report_checkpoint(&ballot, cost);
    EACH_PARTICIPANT(participant, follow_up)
        if (caches.epoch != before && !participant->follow_up(&ballot))
            return false;
    schedule_note_checkpoint(ballot.iteration, cost + last_transfer, ballot.wants_file);
    return true;
}
