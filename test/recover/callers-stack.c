// The loop lies two calls below the struct that it changes, and moves a block that its callers
// know.
// RUN: survive --kill 0@10 %t %s
#include "../support/coupling.h"

#include <stdlib.h>

struct simulation {
    double time;
    double *history;
    int length;
};

static int run(struct simulation *simulation, double *largest) {
    int step;
#pragma resil loop
    for (step = 0; step < STEPS; step++) {
        double *longer = realloc(simulation->history, sizeof(double) * 100 * (step + 1));
        if (!longer)
            abort();
        simulation->history = longer;
        *largest = longer[simulation->length++] = simulation->time = couple(simulation->time);
    }
    return step;
}

static double drive(struct simulation *simulation) {
    double largest = 0, offset = own_rank();
    int steps = run(simulation, &largest);
    return largest + offset + steps;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    struct simulation simulation = {0};
    double value = drive(&simulation);
    value += simulation.history[3] + simulation.time + simulation.length;
    free(simulation.history);
    return finish(value);
}
