// State that points to variables, functions and strings, all of which a rebuild moves.
#include "../../support/coupling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

struct cell {
    double mass;
    double speed;
};

struct hidden {
    long first;
    long second;
};

static double one[4] = {1, 2, 3, 4}, other[4];
static const int weights[] = {3, 1, 4, 1, 5};
static void *untyped;
static int laps;

static double halve(double x) {
    static int calls;
    return x / 2 + calls++;
}

static double third(double x) {
    static int calls;
    return x / 3 + (calls += 2);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double (*rules[])(double) = {halve, third, cos}, local[4] = {5, 6, 7, 8}, spare[4] = {0};
    double *from = one, *to = other, *end = local + 4, *based = spare;
    const int *weight = weights;
    const char *phase = "warming up";
    const wchar_t *wide = L"wide";
    struct cell *cell = calloc(1, sizeof *cell);
    FILE *out = stdout;
    MPI_Datatype type = MPI_DOUBLE;
    untyped = calloc(2, sizeof(long));
    based--;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        for (const double *at = local; at != end; at++)
            cell->mass += *at;
        to[step % 4] = rules[step % 3](from[(step + 1) % 4] + couple(cell->mass / 64));
        based[1 + step % 4] += to[step % 4];
        cell->speed += *weight + (double)strlen(phase) + (double)wcslen(wide);
        MPI_Allreduce(MPI_IN_PLACE, &cell->mass, 1, type, MPI_MIN, MPI_COMM_WORLD);
        ((struct hidden *)untyped)->second += laps++;
        double *old = from;
        from = to;
        to = old;
        weight = &weights[1 + step % 4];
        phase = step == 2 ? "under way" : phase;
    }
    fprintf(out, "result %s %ld\n", phase, ((struct hidden *)untyped)->second);
    double sum = one[1] + 2 * other[2] + spare[0] + cell->speed;
    free(cell);
    return finish(sum);
}
