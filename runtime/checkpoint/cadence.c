#include "checkpoint/cadence.h"

#include "base/context.h"
#include "checkpoint/daly.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/flush.h"
#include "job/record.h"
#include "options/control.h"
#include "store/cache.h"

#include <math.h>

double cadence_set_up_start;

enum { ROUNDS_PER_INTERVAL = 8 };
// A host's warning makes checkpoints this many times as frequent.
enum { HASTE = 4 };

// A signal to stop, an order and an alarm are seen only in a round.
static const double longest_round_seconds = 0.2;

// A checkpoint is due once the next round would end near the deadline, so that a loop of even
// speed is never preempted.
static const double rounds_of_lead = 1.5;

static uint64_t haste = 1;

static struct cadence {
    struct interval interval; // unset if it calls for no checkpoints of its own
    uint64_t last_iteration;
    double last_time;
    double cost;
    bool is_due;
} cadences[CADENCES];

static struct interval interval_of_clause(const struct resil_site *site) {
    struct interval interval = {.kind = INTERVAL_AUTO};
    if (site->detail && !(site->flags & RESIL_REFUSED) &&
        !options_parse_interval(site->detail, &interval))
        report_fatal("%s:%d: every(%s) is no interval; write 20, 30s, 5m, 2h or auto", site->file,
                     site->line, site->detail);
    return interval;
}

static bool files_have_own(void) {
    return cadences[TO_FILES].interval.kind != INTERVAL_UNSET;
}

void cadence_choose(const struct resil_site *site) {
    if (directory.is_used)
        cadences[TO_FILES].interval = settings.file_every;
    // Only a spare has a use for a checkpoint that stays in memory.
    if (settings.spares || !files_have_own())
        cadences[TO_MEMORY].interval =
            settings.every.kind != INTERVAL_UNSET ? settings.every : interval_of_clause(site);
}

static bool is_timed(const struct cadence *cadence) {
    return cadence->interval.kind == INTERVAL_SECONDS || cadence->interval.kind == INTERVAL_AUTO;
}

bool cadence_needs_rounds(void) {
    return job_can_act() || is_timed(&cadences[TO_MEMORY]);
}

static uint64_t next_count(const struct cadence *cadence) {
    uint64_t next = cadence->last_iteration + (cadence->interval.iterations - 1) / haste + 1;
    return cadence->interval.kind != INTERVAL_ITERATIONS || next < cadence->last_iteration
               ? UINT64_MAX
               : next;
}

uint64_t cadence_next_count(void) {
    uint64_t memory = next_count(&cadences[TO_MEMORY]), files = next_count(&cadences[TO_FILES]);
    return memory < files ? memory : files;
}

// Writing does not hold the job up, but it does hold the file system.
static double cost_of(enum cadence_kind kind) {
    return cadences[kind].cost + (kind == TO_FILES || !files_have_own() ? flush_seconds() : 0);
}

static double failure_rate(void) {
    return 1 / daly_mtbf(settings.mtbf, settings.spares - job.spares,
                         context_now() - cadence_set_up_start);
}

// Files of their own serve only the failures that no spare repairs.
static double target_of(const struct cadence *cadence, double cost, double rate) {
    double mtbf = cadence == &cadences[TO_FILES] ? settings.mtbf : 1 / rate;
    double seconds = cadence->interval.kind == INTERVAL_SECONDS ? cadence->interval.seconds
                                                                : daly_interval(cost, mtbf);
    return seconds / (double)haste;
}

void cadence_forecast(struct tally *own, uint64_t next, double seconds) {
    own->failure_rate = failure_rate();
    for (enum cadence_kind kind = 0; kind < CADENCES; kind++) {
        own->is_due[kind] = next >= next_count(&cadences[kind]);
        own->since[kind] = context_now() - cadences[kind].last_time + seconds;
        own->cost[kind] = cost_of(kind);
    }
}

bool cadence_conclude(const struct tally *all, double *round_seconds) {
    if (job_can_act())
        *round_seconds = fmin(*round_seconds, longest_round_seconds);
    haste = all->health == HEALTH_GOOD ? 1 : HASTE;
    for (enum cadence_kind kind = 0; kind < CADENCES; kind++) {
        struct cadence *cadence = &cadences[kind];
        cadence->is_due = all->is_due[kind];
        if (!is_timed(cadence))
            continue;
        double target = target_of(cadence, all->cost[kind], all->failure_rate);
        *round_seconds = fmin(*round_seconds, target / ROUNDS_PER_INTERVAL);
        cadence->is_due = all->since[kind] + rounds_of_lead * *round_seconds >= target;
    }
    return cadences[TO_MEMORY].is_due || cadences[TO_FILES].is_due;
}

static double deadline_of(enum cadence_kind kind) {
    const struct cadence *cadence = &cadences[kind];
    return is_timed(cadence)
               ? cadence->last_time + target_of(cadence, cost_of(kind), failure_rate())
               : HUGE_VAL;
}

double cadence_deadline(void) {
    return fmin(deadline_of(TO_MEMORY), deadline_of(TO_FILES));
}

void cadence_calm(void) {
    haste = 1;
}

bool cadence_wants_file(uint64_t iteration) {
    const struct cadence *files = &cadences[TO_FILES];
    return !files_have_own() || files->is_due || iteration >= next_count(files) ||
           context_now() >= deadline_of(TO_FILES);
}

void cadence_note(enum cadence_kind kind, uint64_t iteration, double cost) {
    cadences[kind] = (struct cadence){cadences[kind].interval, iteration, context_now(),
                                      cost > 0 ? cost : cadences[kind].cost, false};
}

static bool is_quiet(void) {
    bool is = false;
    if (record_is_watched())
        record_read(offsetof(struct record_header, setting.is_quiet), &is, sizeof is);
    return is;
}

void cadence_report(void) {
    static bool has_told;
    enum cadence_kind kind =
        cadences[TO_MEMORY].interval.kind == INTERVAL_UNSET ? TO_FILES : TO_MEMORY;
    struct interval interval = cadences[kind].interval;
    if (interval.kind == INTERVAL_AUTO)
        interval.seconds = target_of(&cadences[kind], cost_of(kind), failure_rate());
    if (!job_can_act() || (has_told && interval.kind != INTERVAL_AUTO))
        return;
    RECORD_PROTECTION(interval, &interval);
    if (!has_told && interval.kind == INTERVAL_AUTO && caches.epoch == 1 && !is_quiet())
        report_say("a checkpoint is due about every %.0f s, by its cost and --mtbf; --every sets "
                   "another interval",
                   ceil(interval.seconds));
    has_told = true;
}

uint64_t cadence_last(enum cadence_kind kind) {
    return cadences[kind].last_iteration;
}

void cadence_catch_up(uint64_t iteration) {
    if (iteration > cadences[TO_MEMORY].last_iteration)
        cadences[TO_MEMORY].last_iteration = iteration;
}
