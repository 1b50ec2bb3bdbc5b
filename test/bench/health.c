// The workload of health.py: each iteration changes the same tenth of the state, and takes a few
// milliseconds more. Rank 0 notes the time of each on standard error. It ends once `gate` exists.
//
//     health MEGABYTES
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, is_over = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t count = (argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : 0) / sizeof(double);
    double *state = malloc((count + 1) * sizeof *state);
    if (!state)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    for (size_t i = 0; i < count; i++)
        state[i] = (double)i;
#pragma resil loop
    for (long step = 0; !is_over; step++) {
        for (size_t i = 0; i < count / 10; i++)
            state[i] += 1;
        usleep(5000);
        is_over = access("gate", F_OK) == 0;
        MPI_Allreduce(MPI_IN_PLACE, &is_over, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
        // The program's own clocks are state.
        struct timespec now;
        syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
        if (rank == 0)
            fprintf(stderr, "step %ld %ld.%09ld\n", step, (long)now.tv_sec, now.tv_nsec);
    }
    free(state);
    return MPI_Finalize();
}
