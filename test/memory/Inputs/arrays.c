// arrays FIRST LATER [touch]: has FIRST megabytes of state, and LATER more from step 6 on. Those
// are allocated then; or, with `touch`, they lie in a static array that nothing has written before.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { STEPS = 16, GROWTH_STEP = 6, IN_A_MEGABYTE = (1 << 20) / sizeof(double) };

#ifndef FIXED_MEGABYTES
#define FIXED_MEGABYTES 1
#endif
static double fixed[FIXED_MEGABYTES * IN_A_MEGABYTE];

static double *fill(double *values, size_t count, double first) {
    for (size_t i = 0; i < count; i++)
        values[i] = first + (double)i;
    return values;
}

// A quarter changes in each step, and of the rest a spot that moves.
static double change(double *values, size_t count, double by, size_t step) {
    double sum = 0;
    for (size_t i = 0; i < count; i += 509)
        sum += i < count / 4 || i / 509 % 1021 == step * 60 ? values[i] += by : values[i];
    return sum;
}

static double peak_megabytes(void) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return (double)used.ru_maxrss / 1024;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t count = strtoul(argv[1], NULL, 10) * IN_A_MEGABYTE, more = 0;
    double *first = fill(malloc(count * sizeof *first), count, rank + 1), *later = NULL, sum = 1;
#pragma resil loop
    for (size_t step = 0; step < STEPS; step++) {
        if (step == GROWTH_STEP) {
            more = strtoul(argv[2], NULL, 10) * IN_A_MEGABYTE;
            later = fill(argc > 3 ? fixed + 777 : malloc(more * sizeof *later), more, sum);
        }
        sum = 1e-12 * (change(first, count, sum, step) + change(later, more, sum, step));
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    printf("result %d %a\n", rank, change(first, count, sum, 0));
    if (getenv("SHOW_PEAK"))
        printf("peak %.0f\n", peak_megabytes());
    return MPI_Finalize();
}
