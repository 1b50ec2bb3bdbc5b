// Without spares MPI's own one-sided calls do the work. Set-up depends on what others have put into
// a window, a lock is held across checkpoints, and accesses are under way at them.
// RUN: all-levels --may-fall-back %t %s
#include "Inputs/digest.h"

enum { ROUNDS, SUM, SLOTS };

int main(void) {
    MPI_Init(NULL, NULL);
    int rank = own_rank(), next = (rank + 1) % rank_count();
    unsigned long *held, *fenced, out = 0, in = 0, old;
    MPI_Win locked_window, fenced_window;
    MPI_Win_allocate(SLOTS * sizeof *held, sizeof *held, MPI_INFO_NULL, MPI_COMM_WORLD,
                     (void *)&held, &locked_window);
    MPI_Win_allocate(2 * sizeof *fenced, sizeof *fenced, MPI_INFO_NULL, MPI_COMM_WORLD,
                     (void *)&fenced, &fenced_window);
    held[ROUNDS] = held[SUM] = fenced[0] = fenced[1] = 0;
    mix((unsigned long)rank);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, locked_window);
    MPI_Fetch_and_op(&(unsigned long){3}, &old, MPI_UNSIGNED_LONG, next, ROUNDS, MPI_SUM,
                     locked_window);
    MPI_Win_unlock(next, locked_window);
    MPI_Barrier(MPI_COMM_WORLD);
    for (unsigned long round = old; round < held[ROUNDS]; round++)
        meet(MPI_COMM_WORLD);

    MPI_Win_fence(0, fenced_window);
    MPI_Put(&out, 1, MPI_UNSIGNED_LONG, next, 0, 1, MPI_UNSIGNED_LONG, fenced_window);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        MPI_Win_fence(0, fenced_window);
        mix(fenced[step % 2] + in);
        if (step % 3 == 0)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, locked_window);
        MPI_Win_flush(next, locked_window);
        out = digest;
        MPI_Accumulate(&out, 1, MPI_UNSIGNED_LONG, next, SUM, 1, MPI_UNSIGNED_LONG, MPI_SUM,
                       locked_window);
        MPI_Get_accumulate(NULL, 0, MPI_UNSIGNED_LONG, &old, 1, MPI_UNSIGNED_LONG, next, SUM, 1,
                           MPI_UNSIGNED_LONG, MPI_NO_OP, locked_window);
        if (step % 3 == 2 || step == STEPS - 1) {
            MPI_Win_unlock(next, locked_window);
            in = old;
        }
        MPI_Put(&out, 1, MPI_UNSIGNED_LONG, next, (step + 1) % 2, 1, MPI_UNSIGNED_LONG,
                fenced_window);
    }
    MPI_Win_fence(0, fenced_window);
    mix(held[SUM]);
    MPI_Win_free(&fenced_window);
    MPI_Win_free(&locked_window);
    print_digest(rank);
    return MPI_Finalize();
}
