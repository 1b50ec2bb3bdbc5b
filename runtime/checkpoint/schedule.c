#include "checkpoint/schedule.h"

#include "base/context.h"
#include "checkpoint/cadence.h"
#include "checkpoint/meetings.h"
#include "checkpoint/participant.h"
#include "checkpoint/preemption.h"
#include "checkpoint/stopping.h"
#include "checkpoint/wakeup.h"
#include "mpi/hooks.h"
#include "ulfm/team.h"

#include <limits.h>
#include <math.h>

// A timed interval is planned in rounds. Each round reads what all ranks reported in the one
// before, which has long since arrived, and fixes the iteration of the next.
enum { LONGEST_ROUND_SECONDS = 5 };
// A stride is preempted when it has taken this many times as long as a round may.
enum { OVERRUN = 2 };

static struct {
    struct round *round;
    bool late;         // some rank has missed this round, so it is no longer waited for
    uint64_t next;     // the iteration at which it is read
    bool is_cut_short; // `next` is earlier than the round's forecasts have assumed
    uint64_t stride;
    double seconds;  // that a stride may take
    uint64_t behind; // a rank that could not wait has planned this much later
    double per_iteration;
    uint64_t iteration; // where and when this rank last planned
    double time;
} planning;

static uint64_t iteration, next_head, entry_iteration;
static struct resil_loop *counting;
static const struct resil_site *entered;
static bool unsettled; // some ranks may still be in an earlier loop
static bool resumes_with_request;
static bool has_left; // the loop that it last entered
static uint64_t held_until;
static bool requested = true; // the first head has a checkpoint

uint64_t schedule_iteration(void) {
    return counting ? next_head - (uint64_t)counting->countdown : iteration;
}

void schedule_pause(void) {
    iteration = schedule_iteration();
    counting = NULL;
}

void schedule_advance(void) {
    iteration++;
}

static void cut_short(bool keeps_speed) {
    planning.is_cut_short = true;
    planning.next = iteration;
    if (!keeps_speed)
        planning.stride = 0;
}

void schedule_note_entry(const struct resil_site *site) {
    cut_short(site == entered);
    entered = site;
    entry_iteration = iteration;
    has_left = false;
    logger->forgo("rank %d has entered a loop or a region since the checkpoint", job.rank);
}

bool schedule_at_entry(void) {
    return iteration == entry_iteration;
}

// While there are rounds, counts go through them too, so that all ranks take the same steps.
static uint64_t next_decision(void) {
    return cadence_needs_rounds() ? planning.next : cadence_next_count();
}

static uint64_t earlier(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

// The threads of a team count alike only if nothing changes one's countdown between two heads.
static bool is_counted_by_team(void) {
    return counting && (counting->unit->sites[counting->site].flags & RESIL_PARALLEL);
}

void schedule_run(struct resil_loop *loop, uint64_t latest) {
    uint64_t wanted = iteration < held_until   ? held_until
                      : meetings_are_over()    ? UINT64_MAX
                      : requested || unsettled ? 0
                                               : earlier(next_decision(), preemption_next());
    uint64_t next = earlier(wanted, latest);
    uint64_t heads = next <= iteration ? 1 : next - iteration;
    loop->countdown = heads < LONG_MAX ? (long)heads : LONG_MAX;
    next_head = iteration + (uint64_t)loop->countdown;
    counting = loop;
    wakeup_prepare_heads(is_counted_by_team());
}

uint64_t schedule_next_chance(void) {
    return is_counted_by_team() ? next_head : schedule_iteration() + 1;
}

void schedule_request(void) {
    requested = true;
    if (counting && !is_counted_by_team()) {
        next_head = schedule_iteration() + 1;
        counting->countdown = 1;
    }
}

void schedule_request_after_resume(void) {
    resumes_with_request = true;
}

bool schedule_is_requested(void) {
    return requested;
}

bool schedule_wants_file(void) {
    return requested || cadence_wants_file(iteration);
}

static enum arrival await_planning(void) {
    enum arrival arrival = meetings_await(planning.round, planning.late ? 0 : team_patience());
    planning.late = arrival == LATE;
    return arrival;
}

static enum arrival end_stride(void) {
    enum arrival arrival = preemption_close(planning.late ? 0 : team_patience());
    planning.late |= arrival == LATE;
    return arrival;
}

// Only agreed figures are used, so all ranks decide alike.
static bool conclude_round(void) {
    struct tally *all = &planning.round->all;
    if (planning.is_cut_short)
        for (enum cadence_kind kind = 0; kind < CADENCES; kind++)
            all->is_due[kind] = false;
    struct outlook outlook = {.seconds = LONGEST_ROUND_SECONDS,
                              .iterations = 2 * (double)planning.stride};
    outlook.is_due = cadence_conclude(all, &outlook.seconds) || all->wants_stop || !all->can_wait ||
                     (planning.is_cut_short && planning.next >= cadence_next_count());
    TELL_PARTICIPANTS(conclude, planning.round, &outlook);
    double fitting = all->per_iteration > 0 ? outlook.seconds / all->per_iteration : 1;
    planning.stride = (uint64_t)fmax(1, fmin(outlook.iterations, fitting));
    planning.seconds = outlook.seconds;
    planning.behind = all->iteration - planning.round->own.iteration;
    round_drop(&planning.round);
    return outlook.is_due;
}

static void begin_stride(void) {
    if (planning.stride > 1 && entered->kind == RESIL_LOOP)
        preemption_open(planning.next,
                        fmin(cadence_deadline(), context_now() + OVERRUN * planning.seconds),
                        planning.seconds);
}

static void post_round(void) {
    uint64_t from = iteration + planning.behind, count = cadence_next_count();
    planning.behind = 0;
    planning.is_cut_short = false;
    planning.stride += !planning.stride;
    planning.next = count <= from                    ? from + 1
                    : count - from < planning.stride ? count
                                                     : from + planning.stride;
    struct tally own = {.iteration = from, .per_iteration = planning.per_iteration};
    TELL_PARTICIPANTS(forecast, &own, planning.next);
    own.wants_stop = stopping_is_wanted();
    own.can_wait = !own.wants_stop && context_now() < cadence_deadline();
    cadence_forecast(&own, planning.next,
                     planning.per_iteration * (double)(planning.next - iteration));

    planning.round = round_post(ROUND_PLAN, own);
}

static enum due plan_round(void) {
    enum arrival arrival = planning.round ? await_planning() : ARRIVED;
    if (arrival != ARRIVED)
        return arrival == FAILED ? DUE_FAILED : NOT_DUE;
    if (iteration > planning.iteration)
        planning.per_iteration =
            (context_now() - planning.time) / (double)(iteration - planning.iteration);
    planning.iteration = iteration;
    planning.time = context_now();
    if (planning.round && conclude_round())
        return DUE;
    post_round();
    begin_stride();
    // If every rank has had the signal or is past its deadline, all wait here, and no further
    // iteration is needed.
    arrival = planning.round->own.can_wait ? LATE : await_planning();
    if (arrival == ARRIVED && !planning.round->all.can_wait && conclude_round())
        return end_stride() == FAILED ? DUE_FAILED : DUE;
    return arrival == FAILED ? DUE_FAILED : NOT_DUE;
}

static void restart_planning(void) {
    round_drop(&planning.round);
    preemption_drop();
    cadence_calm();
    planning.late = planning.is_cut_short = false;
    planning.next = planning.stride = planning.behind = 0;
    planning.per_iteration = 0;
    planning.iteration = iteration;
}

// Ranks that have left a loop at different iterations all count on from the last of them.
static enum arrival settle_exits(void) {
    struct departures departures;
    enum arrival arrival = meetings_settle(&departures, unsettled ? 0 : team_patience());
    unsettled = arrival != ARRIVED;
    if (schedule_at_entry())
        entry_iteration += departures.behind;
    if (planning.is_cut_short)
        planning.next += departures.behind;
    iteration += departures.behind;
    if (departures.were_mixed) {
        restart_planning();
        requested = true;
    }
    return arrival;
}

enum due schedule_check(const struct resil_site *site) {
    cadence_choose(site);
    TELL_PARTICIPANTS(note_site, site);
    if (iteration < held_until)
        return NOT_DUE;
    enum arrival arrival = logger->await() ? settle_exits() : FAILED;
    if (arrival != ARRIVED)
        return arrival == FAILED ? DUE_FAILED : NOT_DUE;
    cadence_catch_up(meetings_review());

    bool is_wanted = requested || site->kind == RESIL_REGION;
    if (meetings_are_over()) {
        preemption_drop();
        return NOT_DUE;
    }
    if (is_wanted || iteration >= next_decision())
        arrival = end_stride();
    else if ((arrival = preemption_check(iteration)) == ARRIVED)
        cut_short(false);
    if (arrival != ARRIVED)
        return arrival == FAILED ? DUE_FAILED : NOT_DUE;

    // A planned round may be older than a checkpoint taken since, which only brings the next early.
    if (is_wanted && planning.round && await_planning() == FAILED)
        return DUE_FAILED;
    if (meetings_are_over())
        return NOT_DUE;
    return is_wanted || !cadence_needs_rounds() ? DUE : plan_round();
}

void schedule_leave(void) {
    held_until = 0;
    has_left = true;
    preemption_close(0);
    preemption_drop();
    meetings_leave(iteration);
}

void schedule_note_checkpoint(uint64_t furthest, double cost, bool was_for_files) {
    requested = false;
    TELL_PARTICIPANTS(note_cost, cost);
    cadence_note(TO_MEMORY, furthest, cost);
    if (was_for_files)
        cadence_note(TO_FILES, furthest, cost);
    if (job.rank == 0 && cost > 0)
        cadence_report();
    planning.iteration = iteration;
    planning.time = context_now();
    if (!cadence_needs_rounds() || meetings_are_over() || iteration < held_until)
        return;
    if (planning.is_cut_short)
        round_drop(&planning.round);
    if (!planning.round)
        post_round();
    begin_stride();
}

struct position schedule_position(uint64_t furthest, bool is_for_files) {
    return (struct position){iteration, furthest, is_for_files ? furthest : cadence_last(TO_FILES),
                             schedule_at_entry()};
}

void schedule_resume(struct position position, const struct resil_site *site, uint64_t reunion) {
    cadence_choose(site);
    TELL_PARTICIPANTS(note_site, site);
    entered = site;
    held_until = reunion;
    has_left = false;
    iteration = position.iteration;
    entry_iteration = position.at_entry ? iteration : UINT64_MAX;
    restart_planning();
    cadence_note(TO_FILES, position.last_filed, 0);
    schedule_note_checkpoint(position.furthest, 0, false);
    requested = resumes_with_request || reunion;
    resumes_with_request = false;
}

void schedule_hold(uint64_t reunion) {
    restart_planning();
    schedule_request();
    if (has_left)
        meetings_leave_again();
    else
        held_until = reunion;
}

void schedule_start_over(void) {
    iteration = 0;
    for (enum cadence_kind kind = 0; kind < CADENCES; kind++)
        cadence_note(kind, 0, 0);
    restart_planning();
    requested = true;
}

bool schedule_finish(void) {
    // If ranks have entered loops different numbers of times, these rounds never end.
    enum { SECONDS = 1 };
    struct departures departures;
    bool has_failed = preemption_close(SECONDS) == FAILED;
    preemption_drop();
    return !has_failed && (!planning.round || round_await(planning.round, SECONDS) != FAILED) &&
           meetings_settle(&departures, SECONDS) != FAILED;
}

void schedule_drain(void) {
    round_drop(&planning.round);
    preemption_drop();
    meetings_drop_all();
    unsettled = resumes_with_request = false;
    held_until = 0;
}
