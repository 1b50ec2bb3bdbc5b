// A rank dies in the last iteration, and the others learn of it only after they have left the loop.
// They run main again, from its own arguments.
// RUN: survive --kill 1@19 --args '-s 3,4' %t %s
#include "../support/coupling.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int set_ups;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = getopt(argc, argv, "s:") == 's' ? atoi(strtok(optarg, ",")) : -1;
    value = couple(value + atoi(strtok(NULL, ",")) + ++set_ups);
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = step < STEPS - 2 ? couple(value) : value + 1;
    return finish(couple(value) + set_ups);
}
