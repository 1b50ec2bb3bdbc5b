// Halfway through, it marks time until the file `gate` exists. Its state and a file go on changing
// meanwhile, and are checked against the count of those ticks. Each tick is also noted in
// `ticks-RANK`, where no rollback takes it back.
//
//     patient [SLOW_HOST]
#define _GNU_SOURCE
#include "../../support/coupling.h"
#include "../../support/raw_calls.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CELLS = 1 << 19 };

static FILE *open_own(const char *prefix, const char *mode) {
    char name[32];
    snprintf(name, sizeof name, "%s-%d", prefix, own_rank());
    return fopen(name, mode);
}

static void note_tick(long tick) {
    char name[32];
    snprintf(name, sizeof name, "../ticks-%d", own_rank());
    char line[32];
    raw_append(name, line, snprintf(line, sizeof line, "%ld\n", tick));
}

static int is_gate_open(void) {
    int is_open = raw_exists("../gate");
    MPI_Allreduce(MPI_IN_PLACE, &is_open, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return is_open;
}

// The test can hold a later set-up back, or make it differ from the first.
static void set_up(void) {
    while (raw_exists("../slow-set-up"))
        usleep(10000);
    if (raw_exists("../other-set-up"))
        MPI_Barrier(MPI_COMM_WORLD);
}

static int is_on(const char *name) {
    char host[256] = "";
    FILE *file = fopen("/proc/sys/kernel/hostname", "r");
    int is_same = fscanf(file, "%255s", host) == 1 && strcmp(host, name) == 0;
    fclose(file);
    return is_same;
}

static int is_consistent(long *cells, long ticks) {
    for (long tick = 0; tick < ticks; tick++)
        cells[tick * 521 % CELLS] -= tick;
    int is_same = 1;
    for (long i = 0; i < CELLS; i++)
        is_same &= cells[i] == i * (own_rank() + 1);
    FILE *marks = open_own("../marks", "r");
    long count = 0;
    for (long tick; fscanf(marks, "%ld", &tick) == 1;)
        is_same &= tick == count++;
    fclose(marks);
    return is_same && count == ticks;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    set_up();
    long *cells = malloc(CELLS * sizeof *cells), ticks = 0;
    for (long i = 0; i < CELLS; i++)
        cells[i] = i * (own_rank() + 1);
    FILE *log = open_own("log", "w"), *marks = open_own("../marks", "w");
    double x = couple(own_rank());
#pragma resil loop
    for (int step = 0; step < STEPS; ticks++) {
        note_tick(ticks);
        cells[ticks * 521 % CELLS] += ticks;
        fprintf(marks, "%ld\n", ticks);
        if (step == STEPS / 2 && !is_gate_open()) {
            usleep(argc > 1 && is_on(argv[1]) ? 60000 : 5000);
            while (own_rank() == 1 && raw_exists("../long-step"))
                continue;
            continue;
        }
        x = couple(x);
        fprintf(log, "%d %a\n", step++, x);
        printf("result of step %d on rank %d: %a\n", step, own_rank(), x);
    }
    fclose(log);
    fclose(marks);
    printf("result %d is %s\n", own_rank(), is_consistent(cells, ticks) ? "sound" : "WRONG");
    free(cells);
    return finish(x);
}
