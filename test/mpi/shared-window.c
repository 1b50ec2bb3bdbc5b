// The ranks of a node share a table. Set-up reads what another rank has written there, and the loop
// changes it under fences and locks. Only the first rank's checkpoint holds it.
// RUN: all-levels --may-fall-back %t/second %s
// RUN: all-levels --may-fall-back --kill 0 %t/first %s
// RUN: resilcc %s -o %t/app && rm -rf %t/dir
// RUN: resil run -n 2 --dir %t/dir --every 8 %t/app
// RUN: resil explain %t/dir --rank 0 | grep 'has 2\.[0-9] MB for rank 0'
// RUN: resil explain %t/dir --rank 1 | grep ' kB for rank 1'
#include "Inputs/digest.h"

enum { ENTRIES = 1 << 18 };

int main(void) {
    MPI_Init(NULL, NULL);
    int rank = own_rank(), ranks = rank_count(), unit;
    MPI_Comm node;
    MPI_Win table_window, counter_window;
    MPI_Aint size;
    unsigned long *table, *counters;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Win_allocate_shared(rank == ranks - 1 ? ENTRIES * sizeof *table : 0, sizeof *table,
                            MPI_INFO_NULL, node, (void *)&table, &table_window);
    MPI_Win_shared_query(table_window, MPI_PROC_NULL, &size, &unit, (void *)&table);
    MPI_Win_allocate_shared(sizeof *counters, sizeof *counters, MPI_INFO_NULL, node,
                            (void *)&counters, &counter_window);
    *counters = 0;
    counters -= rank;
    mix((unsigned long)size + (unsigned long)unit);

    MPI_Win_fence(0, table_window);
    for (int i = rank; i < ENTRIES; i += ranks)
        table[i] = (unsigned long)i * 0x9e3779b97f4a7c15UL + 2;
    MPI_Win_fence(0, table_window);
    // A replay that did not see these would make other calls.
    for (int other = 0; other < ranks; other++)
        for (unsigned long left =
                 table[ENTRIES - 1 - other] % 3 + (table[ENTRIES - 1 - other] != 0);
             left; left--)
            meet(MPI_COMM_WORLD);

#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        MPI_Win_fence(0, table_window);
        table[step * ranks + rank] += digest;
        MPI_Win_fence(0, table_window);
        mix(table[step * ranks + (rank + 1) % ranks] + table[rank] + table[ENTRIES - 1 - step]);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, counter_window);
        counters[step % ranks] += (unsigned long)rank + 1;
        MPI_Win_unlock(0, counter_window);
        meet(node);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, counter_window);
        MPI_Win_sync(counter_window);
        mix(counters[step % ranks]);
        MPI_Win_unlock_all(counter_window);
        meet(node);
    }
    MPI_Win_free(&counter_window);
    MPI_Win_free(&table_window);
    print_digest(rank);
    return MPI_Finalize();
}
