#include "recover/schedule.h"

#include "base/context.h"
#include "base/report.h"
#include "recover/meetings.h"
#include "recover/team.h"

#include <limits.h>
#include <math.h>

// A timed interval is planned in rounds. Each round reads what all ranks reported in the one
// before, which has long since arrived, and fixes the iteration of the next.
enum { ROUNDS_PER_INTERVAL = 8, LONGEST_ROUND_SECONDS = 5 };

static struct {
    struct round *round;
    bool late;     // some rank has missed this round, so it is no longer waited for
    uint64_t base; // the next round is a stride after it
    uint64_t stride;
    uint64_t iteration; // where and when this rank last planned
    double time;
} planning;

static uint64_t iteration, next_head, entry_iteration;
static struct resil_loop *counting;
static struct interval interval;
static uint64_t last_iteration;
static double last_time, last_cost;
static bool unsettled;        // some ranks may still be in an earlier loop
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

void schedule_note_entry(void) {
    entry_iteration = iteration;
}

bool schedule_at_entry(void) {
    return iteration == entry_iteration;
}

static uint64_t saturated_sum(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

static uint64_t next_decision(void) {
    return interval.kind == INTERVAL_ITERATIONS ? saturated_sum(last_iteration, interval.iterations)
                                                : planning.base + planning.stride;
}

void schedule_run(struct resil_loop *loop, uint64_t latest) {
    uint64_t wanted = meetings_are_over()      ? UINT64_MAX
                      : requested || unsettled ? 0
                                               : next_decision();
    uint64_t next = wanted < latest ? wanted : latest;
    uint64_t heads = next <= iteration ? 1 : next - iteration;
    loop->countdown = heads < LONG_MAX ? (long)heads : LONG_MAX;
    next_head = iteration + (uint64_t)loop->countdown;
    counting = loop;
}

void schedule_request(void) {
    requested = true;
    if (counting) {
        next_head = schedule_iteration() + 1;
        counting->countdown = 1;
    }
}

static void choose_interval(const struct resil_site *site) {
    interval = job.options.every;
    if (interval.kind != INTERVAL_UNSET)
        return;
    interval.kind = INTERVAL_AUTO;
    if (site->detail && !(site->flags & RESIL_REFUSED) &&
        !options_parse_interval(site->detail, &interval))
        report_fatal("%s:%d: every(%s) is no interval; write 20, 30s, 5m, 2h or auto", site->file,
                     site->line, site->detail);
}

double schedule_best_interval(double cost, double mtbf) {
    if (cost >= 2 * mtbf)
        return mtbf;
    double ratio = cost / (2 * mtbf);
    return sqrt(2 * cost * mtbf) * (1 + sqrt(ratio) / 3 + ratio / 9) - cost;
}

// Reads the last round. Only agreed figures are used, so all ranks decide alike.
static bool conclude_round(void) {
    const struct tally *timing = &planning.round->all;
    double target = interval.kind == INTERVAL_SECONDS
                        ? interval.seconds
                        : schedule_best_interval(timing->cost, job.options.mtbf);
    double stride = (double)planning.stride;
    double span = fmin(target / ROUNDS_PER_INTERVAL, LONGEST_ROUND_SECONDS);
    planning.stride = (uint64_t)fmax(1, fmin(2 * stride, span / fmax(timing->per_iteration, 1e-9)));
    return timing->since_checkpoint + timing->per_iteration * stride >= target;
}

static enum arrival await_planning(void) {
    enum arrival arrival = meetings_await(planning.round, planning.late ? 0 : team_patience());
    planning.late = arrival == LATE;
    return arrival;
}

static enum due plan_round(void) {
    double now = context_now();
    uint64_t behind = 0;
    bool due = false;
    if (planning.round) {
        enum arrival arrival = await_planning();
        if (arrival != ARRIVED)
            return arrival == FAILED ? DUE_FAILED : NOT_DUE;
        // A rank that could not wait has planned at a later iteration; the others fall in with it.
        behind = planning.round->all.iteration - planning.round->own.iteration;
        due = conclude_round();
        round_drop(&planning.round);
    }
    uint64_t since = iteration - planning.iteration;
    struct tally own = {.iteration = iteration + behind,
                        .since_checkpoint = now - last_time,
                        .per_iteration = (now - planning.time) / (double)(since + !since),
                        .cost = last_cost};
    planning.stride += !planning.stride;
    planning.base = own.iteration;
    planning.iteration = iteration;
    planning.time = context_now();
    if (!due)
        planning.round = round_post(ROUND_PLAN, own);
    return due ? DUE : NOT_DUE;
}

static void restart_planning(void) {
    round_drop(&planning.round);
    planning.late = false;
    planning.base = planning.stride = 0;
    planning.iteration = iteration;
}

// Ranks that have left a loop at different iterations all count on from the last of them.
static enum arrival settle_exits(void) {
    struct departures departures;
    enum arrival arrival = meetings_settle(&departures, unsettled ? 0 : team_patience());
    unsettled = arrival != ARRIVED;
    if (schedule_at_entry())
        entry_iteration += departures.behind;
    iteration += departures.behind;
    if (departures.were_mixed) {
        restart_planning();
        requested = true;
    }
    return arrival;
}

enum due schedule_check(const struct resil_site *site) {
    choose_interval(site);
    enum arrival arrival = settle_exits();
    if (arrival != ARRIVED)
        return arrival == FAILED ? DUE_FAILED : NOT_DUE;
    uint64_t met = meetings_review();
    last_iteration = met > last_iteration ? met : last_iteration;

    // A planned round may be older than a checkpoint taken since, which only brings the next early.
    bool is_wanted = requested || site->kind == RESIL_REGION;
    if (is_wanted && planning.round && await_planning() == FAILED)
        return DUE_FAILED;
    if (meetings_are_over() || (!is_wanted && iteration < next_decision()))
        return NOT_DUE;
    return is_wanted || interval.kind == INTERVAL_ITERATIONS ? DUE : plan_round();
}

void schedule_leave(void) {
    meetings_leave(iteration);
}

void schedule_note_checkpoint(uint64_t furthest, double cost) {
    requested = false;
    last_iteration = furthest;
    last_cost = cost;
    planning.time = last_time = context_now();
}

struct position schedule_position(uint64_t furthest) {
    return (struct position){iteration, furthest, schedule_at_entry()};
}

void schedule_resume(struct position position, const struct resil_site *site) {
    choose_interval(site);
    iteration = position.iteration;
    entry_iteration = position.at_entry ? iteration : UINT64_MAX;
    restart_planning();
    schedule_note_checkpoint(position.furthest, last_cost);
}

void schedule_start_over(void) {
    iteration = last_iteration = 0;
    restart_planning();
    requested = true;
}

bool schedule_finish(void) {
    // If ranks have entered loops different numbers of times, these rounds never end.
    enum { SECONDS = 1 };
    struct departures departures;
    return (!planning.round || round_await(planning.round, SECONDS) != FAILED) &&
           meetings_settle(&departures, SECONDS) != FAILED;
}

void schedule_drain(void) {
    round_drop(&planning.round);
    meetings_drop_all();
    unsettled = false;
}
