// One-sided accesses under locks and between post and wait, in set-up and in the loop. One lock is
// held from set-up to the end.
// RUN: survive --opt -O2 --kill 1@10 --kill 0@15 %t %s
#include "../support/coupling.h"

enum { MAILBOX, COUNTER, TOTAL, OWNER, CELLS };

static int rank_at(int distance) {
    return (own_rank() + rank_count() + distance) % rank_count();
}

// The order of the ranks is open, but what they add up to is not.
static long take_turns(MPI_Win window, long amount) {
    long total, ticket, one = 1, nobody = -1, own = own_rank(), before;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&total, 1, MPI_LONG, 0, TOTAL, 1, MPI_LONG, window);
    MPI_Win_flush(0, window);
    total += amount;
    MPI_Put(&total, 1, MPI_LONG, 0, TOTAL, 1, MPI_LONG, window);
    MPI_Win_unlock(0, window);

    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    MPI_Fetch_and_op(&one, &ticket, MPI_LONG, 1, COUNTER, MPI_SUM, window);
    MPI_Compare_and_swap(&own, &nobody, &before, MPI_LONG, 1, OWNER, window);
    MPI_Win_unlock(1, window);
    ticket += 1000 * (before == nobody);
    MPI_Allreduce(MPI_IN_PLACE, &ticket, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return ticket;
}

static void pass_on(MPI_Win window, long value) {
    MPI_Group all, previous, next;
    MPI_Win_get_group(window, &all);
    MPI_Group_incl(all, 1, (int[]){rank_at(-1)}, &previous);
    MPI_Group_incl(all, 1, (int[]){rank_at(1)}, &next);
    MPI_Win_post(previous, 0, window);
    MPI_Win_start(next, 0, window);
    MPI_Put(&value, 1, MPI_LONG, rank_at(1), MAILBOX, 1, MPI_LONG, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&all);
    MPI_Group_free(&previous);
    MPI_Group_free(&next);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    long *cells, *shown, seen = 0;
    MPI_Win window, open;
    MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD,
                     (void *)&cells, &window);
    cells[MAILBOX] = cells[COUNTER] = cells[TOTAL] = 0;
    cells[OWNER] = -1;
    MPI_Win_allocate(sizeof *shown, sizeof *shown, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&shown,
                     &open);
    *shown = 0;
    MPI_Win_lock_all(0, open);
    MPI_Barrier(MPI_COMM_WORLD);
    // A replay that lacked the neighbour's put would make a call too few.
    pass_on(window, 2);
    double value = (double)take_turns(window, 1);
    for (long i = 0; i < cells[MAILBOX]; i++)
        value = couple(value);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        pass_on(window, (long)value);
        value = couple(value / 2 + (double)(cells[MAILBOX] + seen) / 8);
        value += (double)(take_turns(window, step + own_rank()) + cells[TOTAL]) / 64;
        *shown = (long)value;
        MPI_Win_sync(open);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Request request;
        MPI_Rget(&seen, 1, MPI_LONG, rank_at(1), 0, 1, MPI_LONG, open, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(open);
    MPI_Win_free(&open);
    MPI_Win_free(&window);
    return finish(value);
}
