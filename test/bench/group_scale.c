// How fast word of a death crosses a simulated group, and what each member sends meanwhile.
// It fails if any member learns later than 3 log2(n) periods after the first.
//
//   scale LOSS_PERCENT SEEDS SIZE...
#include "../group/Inputs/simulator.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { IDLE_PERIODS = 10, PATIENCE = 200 };

struct load {
    double messages, bytes; // for each member and period
    double busiest;         // messages a period
};

struct outcome {
    double detection;        // from the death to its first confirmation
    double spread, reported; // from the first member that knows to the last
    struct load idle, busy;
};

struct meter {
    double since;
    struct resil_group_counters *counters;
};

// The load since the last reading.
static struct load read_meter(const struct world *world, struct meter *meter) {
    struct load load = {0};
    double periods = world->now - meter->since;
    for (int id = 0; id < world->size; id++) {
        if (!world->nodes[id].swim)
            continue;
        struct resil_group_counters now = swim_counters(world->nodes[id].swim);
        double messages = (double)(now.sent - meter->counters[id].sent) / periods;
        load.messages += messages / world->size;
        load.bytes +=
            (double)(now.sent_bytes - meter->counters[id].sent_bytes) / periods / world->size;
        load.busiest = fmax(load.busiest, messages);
        meter->counters[id] = now;
    }
    meter->since = world->now;
    return load;
}

// Runs until all the survivors hold `victim` dead, and returns the time from the first to the last.
static double await_death(struct world *world, int victim, int survivors, double *first) {
    for (int i = 0; world_count_views(world, victim, RESIL_GROUP_IS_DEAD) < survivors; i++) {
        if (i == PATIENCE)
            return INFINITY;
        world_run(world, 1);
    }
    double last = 0;
    *first = INFINITY;
    for (int id = 0; id < world->size; id++) {
        if (world->nodes[id].swim) {
            *first = fmin(*first, world->nodes[id].last_death);
            last = fmax(last, world->nodes[id].last_death);
        }
    }
    return last - *first;
}

static struct outcome simulate(int size, double loss, int seed) {
    struct world *world = world_create(size, size, seed, 0);
    struct meter meter = {.counters = calloc(size, sizeof *meter.counters)};
    struct outcome outcome;
    world->loss = loss;
    world_run(world, IDLE_PERIODS);
    outcome.idle = read_meter(world, &meter);

    double first = INFINITY;
    world_kill(world, 0);
    outcome.spread = await_death(world, 0, size - 1, &first);
    outcome.detection = first - IDLE_PERIODS;
    outcome.busy = read_meter(world, &meter);

    // With no suspicion before it, this one travels by gossip alone.
    world_kill(world, 1);
    swim_report_death(world->nodes[2].swim, 1);
    double reported_at = world->now;
    outcome.reported = await_death(world, 1, size - 2, &first) + first - reported_at;
    if (world_count_changes(world, RESIL_GROUP_DIED) != 2U * size - 3) {
        fprintf(stderr, "scale: a live member was declared dead with seed %d\n", seed);
        exit(1);
    }
    free(meter.counters);
    world_destroy(world);
    return outcome;
}

static struct load heavier(struct load a, struct load b) {
    return (struct load){fmax(a.messages, b.messages), fmax(a.bytes, b.bytes),
                         fmax(a.busiest, b.busiest)};
}

int main(int argc, char **argv) {
    if (argc < 4 || atoi(argv[2]) < 1) {
        fprintf(stderr, "usage: scale LOSS_PERCENT SEEDS SIZE...\n");
        return 2;
    }
    printf("The worst of %s seeds. Times are in periods, loads for each member and period.\n"
           "members  confirmed  all know  reported  bound  idle msgs  bytes  busy msgs  bytes  "
           "busiest\n",
           argv[2]);
    bool is_in_bound = true;
    for (int i = 3; i < argc; i++) {
        int size = atoi(argv[i]);
        if (size < 4) {
            fprintf(stderr, "scale: a size is 4 or more\n");
            return 2;
        }
        struct outcome worst = {0};
        for (int seed = 0; seed < atoi(argv[2]); seed++) {
            struct outcome one = simulate(size, atof(argv[1]) / 100, seed);
            worst =
                (struct outcome){fmax(worst.detection, one.detection),
                                 fmax(worst.spread, one.spread), fmax(worst.reported, one.reported),
                                 heavier(worst.idle, one.idle), heavier(worst.busy, one.busy)};
        }
        double bound = 3 * log2(size);
        printf("%7d %10.1f %9.1f %9.1f %6.1f %10.2f %6.0f %10.2f %6.0f %8.1f\n", size,
               worst.detection, worst.spread, worst.reported, bound, worst.idle.messages,
               worst.idle.bytes, worst.busy.messages, worst.busy.bytes, worst.busy.busiest);
        is_in_bound &= worst.spread <= bound && worst.reported <= bound;
    }
    return !is_in_bound;
}
