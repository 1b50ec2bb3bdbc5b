#include "message_log/pressure.h"

#include "message_log/level.h"
#include "message_log/local.h"

#include <math.h>

static const double high_water = 0.75, growth_in_a_round = 0.125;

static uint64_t first_iteration;
static double first_fill, growth;
static bool is_early;

void pressure_forecast(struct tally *own, uint64_t iteration, uint64_t next) {
    double fill = local_fill();
    if (!fill)
        return;
    if (iteration > first_iteration)
        growth = (fill - first_fill) / (double)(iteration - first_iteration);
    own->log_growth = growth;
    own->log_fill = fill + growth * (double)(next - iteration);
}

bool pressure_conclude(const struct tally *all, bool is_due_anyway, double *iterations) {
    if (all->log_growth > 0)
        *iterations = fmin(*iterations, growth_in_a_round / all->log_growth);
    is_early = !is_due_anyway && all->log_fill + all->log_growth > high_water;
    return is_early;
}

void pressure_note_checkpoint(uint64_t iteration, double cost) {
    if (is_early)
        level_charge(cost);
    is_early = false;
    first_iteration = iteration;
    first_fill = local_fill();
}
