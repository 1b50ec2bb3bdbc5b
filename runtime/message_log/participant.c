#include "message_log/participant.h"

#include "checkpoint/schedule.h"
#include "message_log/level.h"
#include "message_log/local_recovery.h"
#include "mpi/hooks.h"
#include "state/heap.h"

#include <math.h>

static const double high_water = 0.75, growth_in_a_round = 0.125;

static uint64_t first_iteration;
static double first_fill, growth;
static bool is_early;

static void forecast(struct tally *own, uint64_t next) {
    level_vote(own);
    uint64_t iteration = schedule_iteration();
    double fill = local_fill();
    if (!fill)
        return;
    if (iteration > first_iteration)
        growth = (fill - first_fill) / (double)(iteration - first_iteration);
    own->log_growth = growth;
    own->log_fill = fill + growth * (double)(next - iteration);
}

static void conclude(const struct round *round, struct outlook *outlook) {
    const struct tally *all = &round->all;
    level_hasten(all, &outlook->seconds);
    if (all->log_growth > 0)
        outlook->iterations = fmin(outlook->iterations, growth_in_a_round / all->log_growth);
    is_early = !outlook->is_due && all->log_fill + all->log_growth > high_water;
    outlook->is_due |= is_early;
    level_review(all);
}

static void commit(const struct tally *all) {
    level_settle(all);
    local_begin_interval();
    // Many programs send parts of a new array that they never set, such as its halo. A replay must
    // send the same bytes, and finds zeros where nothing was in use.
    if (message_log_mode == MESSAGE_LOG_RECORDING)
        heap_clear_unused();
}

static void note_cost(double seconds) {
    if (is_early)
        level_charge(seconds);
    is_early = false;
    first_iteration = schedule_iteration();
    first_fill = local_fill();
}

const struct participant message_log_participant = {.note_site = level_note_site,
                                                    .forecast = forecast,
                                                    .conclude = conclude,
                                                    .vote = level_vote,
                                                    .commit = commit,
                                                    .note_cost = note_cost};
