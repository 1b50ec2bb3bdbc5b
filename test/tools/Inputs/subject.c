// A sound program, which the macros spoil in several ways.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { CELLS = 64, STEPS = 40 };

static union {
    long number;
    char *text;
} mixed;

static void relax(double *u, double *memory, int step) {
    double sum;
    MPI_Allreduce(&u[step], &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < CELLS; i++)
        u[i] += sum / 100 + (step % 7 == 6 ? memory[i] : 0);
    if (step == 2)
        memory[5] = 1;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const int steps = STEPS;
    int pid = getpid();
    double *u = calloc(CELLS, sizeof *u), *memory = calloc(CELLS, sizeof *memory), busy = 0;
    srand((unsigned)time(NULL));
    for (int i = 0; i < CELLS; i++)
        u[i] = 1 + rand() % 9;
#if defined(WRONG_SKIP)
#pragma resil loop skip(memory[0 : CELLS])
#elif !defined(BARE)
#pragma resil loop
#endif
    for (int step = 0; step < steps; step++) {
        double start = MPI_Wtime();
        relax(u, memory, step);
#ifdef NOISY
        unsigned short noise;
        getrandom(&noise, sizeof noise, 0);
        u[CELLS - 1] += 1e-14 * noise;
#endif
        usleep(1000);
        busy += MPI_Wtime() - start;
    }
    printf("%.17g after %f s\n", u[CELLS - 1], busy);
    MPI_Finalize();
    return pid == 0 || mixed.number;
}
