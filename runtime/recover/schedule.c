#include "recover/schedule.h"

#include "base/context.h"
#include "base/report.h"
#include "recover/team.h"

#include <limits.h>
#include <math.h>

// A timed interval is planned in rounds. Each round reads what all ranks reported in the one
// before, which has long since arrived, and fixes the iteration of the next.
enum { ROUNDS_PER_INTERVAL = 8, LONGEST_ROUND_SECONDS = 5 };

struct timing {
    double since_checkpoint;
    double per_iteration;
    double cost;
};

static struct {
    MPI_Request request;
    bool posted;
    bool late; // some rank has missed this round, so it is no longer waited for
    struct timing sent, slowest;
    uint64_t iteration;
    uint64_t stride;
    double time;
} planning;

static uint64_t iteration, next_head, entry_iteration;
static struct resil_loop *counting;
static struct interval interval;
static uint64_t last_iteration;
static double last_time, last_cost;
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
                                                : planning.iteration + planning.stride;
}

void schedule_run(struct resil_loop *loop, uint64_t latest) {
    uint64_t next = next_decision() < latest ? next_decision() : latest;
    uint64_t heads = next <= iteration || requested ? 1 : next - iteration;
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
    const struct timing *timing = &planning.slowest;
    double target = interval.kind == INTERVAL_SECONDS
                        ? interval.seconds
                        : schedule_best_interval(timing->cost, job.options.mtbf);
    double stride = (double)planning.stride;
    double span = fmin(target / ROUNDS_PER_INTERVAL, LONGEST_ROUND_SECONDS);
    planning.stride = (uint64_t)fmax(1, fmin(2 * stride, span / fmax(timing->per_iteration, 1e-9)));
    return timing->since_checkpoint + timing->per_iteration * stride >= target;
}

static enum due plan_round(void) {
    double now = context_now();
    double per_iteration = 0;
    bool due = false;
    if (planning.posted) {
        enum arrival arrival = team_await(&planning.request, planning.late ? 0 : team_patience());
        planning.late = arrival == LATE;
        if (arrival != ARRIVED)
            return arrival == FAILED ? DUE_FAILED : NOT_DUE;
        per_iteration = (now - planning.time) / (double)(iteration - planning.iteration);
        due = conclude_round();
    } else {
        planning.stride = 1;
    }
    planning.sent = (struct timing){due ? 0 : now - last_time, per_iteration, last_cost};
    planning.iteration = iteration;
    planning.time = context_now();
    planning.posted = PMPI_Iallreduce(&planning.sent, &planning.slowest, 3, MPI_DOUBLE, MPI_MAX,
                                      job.plans, &planning.request) == MPI_SUCCESS;
    return !planning.posted ? DUE_FAILED : due ? DUE : NOT_DUE;
}

enum due schedule_check(const struct resil_site *site) {
    choose_interval(site);
    // A planned round may be older than a checkpoint taken since, which only brings the next early.
    if (requested || site->kind == RESIL_REGION)
        return DUE;
    if (iteration < next_decision())
        return NOT_DUE;
    return interval.kind == INTERVAL_ITERATIONS ? DUE : plan_round();
}

void schedule_note_checkpoint(double cost) {
    requested = false;
    last_iteration = iteration;
    last_cost = cost;
    planning.time = last_time = context_now();
}

void schedule_resume(uint64_t resumed, bool at_entry, const struct resil_site *site) {
    choose_interval(site);
    counting = NULL;
    iteration = resumed;
    entry_iteration = at_entry ? resumed : UINT64_MAX;
    planning.iteration = planning.stride = 0;
    schedule_note_checkpoint(last_cost);
}

void schedule_drain(void) {
    if (planning.posted)
        PMPI_Wait(&planning.request, MPI_STATUS_IGNORE);
    planning.posted = planning.late = false;
}

void schedule_finish(void) {
    // If ranks ran different numbers of rounds, this one never ends.
    if (planning.posted)
        team_await(&planning.request, 1);
    planning.posted = false;
}
