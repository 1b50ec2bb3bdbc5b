#include "monitor/pace.h"

#include "base/context.h"
#include "base/thread.h"
#include "job/job.h"

#include <math.h>
#include <stdlib.h>

// Sampling leaves the MPI calls as fast as they are.
static const double mean_nap_seconds = 0.02;

static struct thread sampler;
static _Atomic double busy_share;

static void sample(void *argument) {
    const int *depth = argument;
    double weight = fmin(0.1, 4 * mean_nap_seconds / settings.slow_time);
    unsigned short chance[3] = {0};
    // Even naps could fall in step with the iterations.
    while (!thread_await_stop(&sampler, 2 * mean_nap_seconds * erand48(chance)))
        busy_share = busy_share + weight * (!__atomic_load_n(depth, __ATOMIC_RELAXED) - busy_share);
}

void pace_start(void) {
    if (settings.slow_limit > 0 && !sampler.is_running)
        thread_start(&sampler, sample, &context.runtime_depth);
}

void pace_stop(void) {
    thread_stop(&sampler);
}

double pace_busy_share(void) {
    return busy_share;
}

bool pace_is_slow(double own, double sum) {
    static double since;
    bool leads =
        job.size > 1 && own > 0.5 && own > settings.slow_limit * (sum - own) / (job.size - 1);
    if (!leads || since == 0)
        since = leads ? context_now() : 0;
    return leads && context_now() - since >= settings.slow_time;
}
