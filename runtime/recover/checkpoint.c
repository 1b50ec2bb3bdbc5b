#include "recover/checkpoint.h"

#include "base/context.h"
#include "mpi/comms.h"
#include "mpi/requests.h"
#include "recover/mute.h"
#include "recover/output.h"
#include "recover/plan.h"
#include "recover/schedule.h"
#include "recover/team.h"
#include "state/files.h"
#include "state/obstacles.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

// Summed over the ranks. The ranks stand still while they vote, so no message is received before it
// is sent: the cut is consistent if the two balances are zero.
struct ballot {
    uint64_t absent;
    uint64_t problems;
    uint64_t guesses;
    uint64_t message_balance;
    uint64_t collective_balance;
};

enum { BALLOT_FIELDS = sizeof(struct ballot) / sizeof(uint64_t) };

static bool warned, told_of_guess;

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
    frames_check(loop, problem);
    obstacles_check(problem);
    // With no instrumenter, the program itself answers for all that it does not protect.
    if (job.has_units)
        foreign_check_audit(&anchors->audit, problem);
    const char *pending = requests_pending();
    if (pending)
        problem_set(problem,
                    "%s:%d: a request of %s is pending at the head of the loop; complete it in "
                    "the iteration that starts it",
                    site->file, site->line, pending);
    return &findings;
}

// A rank that has waited too long votes absent and goes on. So whoever passes the barrier knows
// that every vote will come.
static enum arrival vote(struct ballot *ballot) {
    MPI_Request meeting, voting;
    if (PMPI_Ibarrier(job.meetings, &meeting) != MPI_SUCCESS)
        return FAILED;
    enum arrival arrival = team_await(&meeting, team_patience());
    if (arrival != ARRIVED)
        requests_abandon(meeting, NULL);
    if (arrival == FAILED)
        return FAILED;
    struct ballot *cast = checked_calloc(1, sizeof *cast);
    *cast = *ballot;
    cast->absent = arrival == LATE;
    if (PMPI_Iallreduce(MPI_IN_PLACE, cast, BALLOT_FIELDS, MPI_UINT64_T, MPI_SUM, job.meetings,
                        &voting) != MPI_SUCCESS) {
        free(cast);
        return FAILED;
    }
    if (arrival == ARRIVED)
        arrival = team_await(&voting, HUGE_VAL);
    if (arrival != ARRIVED) {
        requests_abandon(voting, cast);
        return arrival;
    }
    *ballot = *cast;
    free(cast);
    return ballot->absent ? LATE : ARRIVED;
}

static bool elect_speaker(bool has_news, bool *elected) {
    int lowest = has_news ? job.rank : INT_MAX;
    if (PMPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, job.ranks) != MPI_SUCCESS)
        return false;
    *elected = lowest == job.rank;
    return true;
}

static void warn_of_skip(const char *reason) {
    report_text_event("warning", reason);
    if (!warned)
        report_say("no checkpoint at iteration %llu, nor while this lasts: %s",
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

static bool commit(const struct resil_loop *loop, const struct buffer *roots,
                   const struct findings *findings) {
    uint64_t epoch = job.epoch + 1;
    const struct route *route = route_at(loop->route);
    const struct copy *last = shelf_find(&job.own, job.epoch);
    size_t log_sent = last ? last->log_size : 0;
    routes_log_input();
    struct copy *own = shelf_begin(&job.own, epoch), *held = shelf_begin(&job.held, epoch);
    BUFFER_PUSH(&own->image, struct checkpoint_header, schedule_iteration(), route->leg,
                schedule_at_entry());
    image_save(&own->image, roots, &route->anchors, findings);
    output_mark(job.rank, epoch);
    shelf_seal(&job.own, own, epoch);

    struct reader log = reader_of(&job.own.log);
    reader_take(&log, log_sent);
    int partner = plan_partner(job.rank, job.size), ward = plan_ward(job.rank, job.size);
    if (!team_exchange(log, partner, &job.held.log, ward) ||
        !team_exchange(reader_of(&own->image), partner, &held->image, ward))
        return false;
    shelf_seal(&job.held, held, epoch);
    if (PMPI_Barrier(job.ranks) != MPI_SUCCESS)
        return false;
    job.epoch = epoch;
    return true;
}

static void report_checkpoint(double seconds) {
    long long microseconds = (long long)(seconds * 1e6);
    report_event("checkpoint", "\"iteration\":%llu,\"bytes\":%zu,\"seconds\":%lld.%06lld",
                 (unsigned long long)schedule_iteration(),
                 shelf_find(&job.own, job.epoch)->image.size, microseconds / 1000000,
                 microseconds % 1000000);
}

static bool attempt(const struct resil_loop *loop, const struct buffer *roots) {
    const struct findings *findings = checkpoint_examine(loop, roots);
    const struct resil_site *site = frames_site_of(loop);
    struct problem problem = findings->problem;
    // What was written before the cut will not be written again.
    mute_flush();
    files_flush();
    struct ballot ballot = {.problems = problem_found(&problem),
                            .guesses = problem_found(&findings->guess) && !told_of_guess,
                            .message_balance = requests_message_balance,
                            .collective_balance = comms_collective_balance()};
    enum arrival arrival = vote(&ballot);
    if (arrival == LATE) {
        problem_set(&problem, "%s:%d: not every rank came to the head of the loop within %.0f s",
                    site->file, site->line, team_patience());
        if (job.rank == 0)
            warn_of_skip(problem.text);
        warned = true;
        team_lose_patience();
    }
    if (arrival != ARRIVED)
        return arrival == LATE;
    bool in_flight = ballot.message_balance || ballot.collective_balance;
    if (in_flight && !ballot.problems)
        problem_set(&problem,
                    "%s:%d: a message or a collective is under way across the head of the loop; "
                    "receive each message in the iteration that sends it",
                    site->file, site->line);
    if (in_flight || ballot.problems)
        return refuse(&problem);
    warned = false;
    return (!ballot.guesses || tell_of_guess(&findings->guess)) && commit(loop, roots, findings);
}

bool checkpoint_take(const struct resil_loop *loop, const struct buffer *roots) {
    double start = context_now();
    uint64_t before = job.epoch;
    if (!attempt(loop, roots))
        return false;
    double cost = context_now() - start;
    if (job.rank == 0 && job.epoch != before)
        report_checkpoint(cost);
    schedule_note_checkpoint(cost);
    return true;
}
