// Standard input goes on from the checkpoint's position, also through the fortified calls.
// RUN: seq 1000 1999 >%t.input
// RUN: all-levels --kill 0 --stdin %t.input %t %s
#include "Inputs/ranks.h"

// The compiler checks a read at run time only if it cannot know the length.
static volatile size_t line_length = 5;

int main(void) {
    start();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        char line[16] = "";
        if (rank == 0) {
            MUST(read(STDIN_FILENO, line, line_length) == 5);
            SHOW(atoi(line));
        }
        meet();
    }
    if (rank == 0) {
        char line[16] = "";
        MUST(fread(line, 1, line_length, stdin) == 5 && fgets(line + 5, line_length, stdin));
        SHOW(atoi(line + 5));
        SHOW(sum_of_rest(stdin));
    }
    MPI_Finalize();
}
