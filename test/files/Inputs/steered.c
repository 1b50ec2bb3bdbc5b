// Takes settings from its arguments, from standard input and from a deck that rank 0 broadcasts,
// and has two loops. The settings marked "late" matter only from step 20 on, so a job that is
// reconfigured before then ends as a plain run with the new ones does.
#include "../../support/coupling.h"

#include <stdlib.h>
#include <string.h>

#ifndef BOOST
#define BOOST 1.0 // late
#endif

enum { LATE = 20, TABLE = 20000 };

struct settings {
    char kind;
    int steps;
    double gain; // late
    double start;
    int cells;
    int barriers;
    double (*rule)(double); // late
    char *title;
    double energy;
};

static double boost = BOOST;
static double table[TABLE]; // late

static double halve(double x) {
    return x / 2;
}

static double third(double x) {
    return x / 3;
}

static char *share_deck(void) {
    static char text[256];
    long size = 0;
    if (own_rank() == 0) {
        FILE *deck = fopen("deck", "r");
        size = (long)fread(text, 1, sizeof text - 1, deck);
        fclose(deck);
    }
    MPI_Bcast(&size, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    MPI_Bcast(text, (int)size, MPI_CHAR, 0, MPI_COMM_WORLD);
    return text;
}

static double through_scratch(double value) {
    char name[32];
    snprintf(name, sizeof name, "scratch-%d", own_rank());
    FILE *file = fopen(name, "w");
    fprintf(file, "%a\n", value);
    fclose(file);
    file = fopen(name, "r");
    if (fscanf(file, "%la", &value) != 1)
        abort();
    fclose(file);
    remove(name);
    return value;
}

static struct settings *read_settings(void) {
    struct settings *settings = malloc(sizeof *settings);
    char title[16];
    if (sscanf(share_deck(), "%d %lf %lf %d %d %15s", &settings->steps, &settings->gain,
               &settings->start, &settings->cells, &settings->barriers, title) != 6)
        abort();
    settings->kind = 'k';
    settings->gain = through_scratch(settings->gain);
    settings->rule = settings->gain > 2 ? third : halve;
    settings->title = strdup(title);
    settings->energy = settings->start;
    return settings;
}

static void solve(struct settings *settings, double *field, double offset, FILE *log) {
    char line[64];
    double mean;
    int step;
#pragma resil loop
    for (step = 0; step < settings->steps; step++) {
        mean = field[step % settings->cells];
        if (step >= LATE)
            mean = settings->rule(mean * settings->gain) + table[step * 300] + offset * boost;
        settings->energy += field[(step + 1) % settings->cells] = couple(mean);
        snprintf(line, sizeof line, "%d %a\n", step, settings->energy);
        fputs(line, log);
    }
}

// Some small block lies a power of two from a large one, whose parts must not be taken for it.
static void allocate_neighbours(void) {
    static char *volatile small[32], *volatile large[32];
    for (int i = 0; i < 32; i++) {
        small[i] = calloc(1, 100 * i + 100);
        large[i] = aligned_alloc(4096, (size_t)(i + 33) << 12);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double began = MPI_Wtime(), offset = argc > 1 ? atof(argv[1]) : 0, slope = 0; // late
    struct settings *settings = read_settings();
    if (own_rank() == 0 && scanf("%lf", &slope) != 1)
        slope = 1;
    MPI_Bcast(&slope, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < settings->barriers + (getenv("EXTRA_BARRIER") != NULL); i++)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < TABLE; i++)
        table[i] = slope * i / 7;
    double *field = calloc((size_t)settings->cells, sizeof *field);
    allocate_neighbours();
    char name[32];
    snprintf(name, sizeof name, "log-%d", own_rank());
    FILE *log = fopen(name, "w");
#pragma resil loop
    for (int sweep = 0; sweep < 4; sweep++)
        field[sweep] = couple(sweep);
    MPI_Allreduce(MPI_IN_PLACE, &offset, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    solve(settings, field, offset, log);
    fclose(log);
    printf("result %s %d\n", settings->title, MPI_Wtime() >= began);
    return finish(settings->energy);
}
