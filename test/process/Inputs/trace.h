// A record of what a rank has seen in each step. Checkpoints are at steps 4 and 8, and a rank dies
// at step 10. So a change at step 5 must reach the replacement, and one at step 9 must be undone.
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { STEPS = 14, KEPT = 5, UNDONE = 9 };

static int rank;
static char trace[STEPS][1024];

__attribute__((format(printf, 2, 3))) static void see(int step, const char *format, ...) {
    size_t used = strlen(trace[step]);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trace[step] + used, sizeof trace[step] - used, format, arguments);
    va_end(arguments);
}

static void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void finish(void) {
    for (int step = 0; step < STEPS; step++) {
        printf("result %d %d:%s\n", rank, step, trace[step]);
        fflush(stdout);
    }
    MPI_Finalize();
}
