// A rank that only asks about another's files must not find them further on when it goes back.
// RUN: all-levels --may-fall-back %t %s
#include "Inputs/ranks.h"

int main(void) {
    start();
    long sizes = 0, sightings = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (rank == 0)
            put("growing", "a", step);
        if (rank == 0 && step == 10)
            MUST(mkdir("late", 0755) == 0);
        meet();
        if (rank == 1) {
            sizes += size_of("growing");
            sightings += size_of("late") >= 0;
        }
        meet();
    }
    SHOW(sizes);
    SHOW(sightings);
    MPI_Finalize();
}
