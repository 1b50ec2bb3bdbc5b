// A job of STEPS iterations with a table that never changes, a field that does, and a log for each
// rank. PAUSE_MS in the environment slows each iteration; arguments are only printed.
#include "../../support/coupling.h"

#include <stdlib.h>
#include <unistd.h>

#ifndef TABLE
#define TABLE 64
#endif
#ifndef FIELD
#define FIELD 8192
#endif

static void add_line(int step, double value) {
    char name[32];
    snprintf(name, sizeof name, "log-%d", own_rank());
    FILE *log = fopen(name, step ? "a" : "w");
    if (!log || fprintf(log, "%d %a\n", step, value) < 0 || fclose(log) != 0)
        abort();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int steps = argc > 1 ? atoi(argv[1]) : STEPS;
    double *table = malloc(TABLE * sizeof *table), *field = calloc(FIELD, sizeof *field);
    double value = own_rank();
    for (int i = 0; i < TABLE; i++)
        table[i] = i % 97 + own_rank();
#pragma resil loop
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < FIELD; i++)
            field[i] = field[i] / 2 + table[(i + step) % TABLE] + value / (i + 3);
        value = couple(field[step % FIELD] / 8);
        add_line(step, value);
        if (getenv("PAUSE_MS"))
            usleep(1000 * (unsigned)atoi(getenv("PAUSE_MS")));
    }
    free(table);
    free(field);
    return finish(value);
}
