// The workload of scaling.py. It sends nothing of its own in the first QUIET steps.
//
//     scaling STEPS QUIET
#include <mpi.h>
#include <stdlib.h>

enum { COUNT = 1024 };

// From scaling_counter.c, which is preloaded.
extern void counter_note_step(void) __attribute__((weak));

static double state[COUNT];

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (argc != 3 || !counter_note_step)
        MPI_Abort(MPI_COMM_WORLD, 2);
    long steps = strtol(argv[1], NULL, 10), quiet = strtol(argv[2], NULL, 10);
#pragma resil loop
    for (long step = 0; step < steps; step++) {
        for (int i = 0; i < COUNT; i++)
            state[i] += i + 1;
        counter_note_step();
        // Keeps a rank from dying while another still commits, which rules out local recovery.
        if (step >= quiet)
            MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return state[0] != (double)steps;
}
