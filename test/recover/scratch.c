// Scratch is left out with no clause. What lies beside it, or only looks like it, is saved.
// RUN: survive --cc gcc --opt -O2 %t %s
// RUN: FileCheck %s --check-prefix SKIPPED < %t/gcc-O2.events
// SKIPPED: "checkpoint"{{.*}}"iteration":4,"bytes":{{([0-9]{5,6})}},
//
// A build that saves it takes on the files of one that does not, and says what they lack.
// RUN: env RESIL_SCRATCH=save resilcc -O2 %s -o %t/saving
// RUN: resume -n 2 --then %t/saving %t/gcc-O2.plain %t/gcc-O2
// RUN: FileCheck %s --check-prefix DOUBT < %t/gcc-O2.err
// DOUBT:     resil: the checkpoint leaves out `grid[0:64][0:64]` at the loop `smooth`
// DOUBT-NOT: leaves out
//
// RUN: resume -n 2 --then %t/gcc-O2 %t/gcc-O2.plain %t/saving
// RUN: FileCheck %s --check-prefix SAVED < %t/saving.events
// RUN: not grep 'leaves out' %t/saving.err
// SAVED: "checkpoint"{{.*}}"iteration":4,"bytes":{{([0-9]{7})}},
//
// RUN: not env RESIL_SCRATCH=no resilcc -c %s -o %t/bad.o 2>&1 | FileCheck %s --check-prefix BAD
// BAD: resil: RESIL_SCRATCH: bad value 'no'; expected skip or save
#include "../support/coupling.h"

#include <stdlib.h>
#include <string.h>

enum { CELLS = 1 << 18, SIDE = 64 };

static double smooth(int n, int half, double value) {
    double grid[SIDE][SIDE], partial_rows[SIDE][SIDE] = {{0}};
    double *work = malloc(n * sizeof *work), *first_half = calloc(SIDE, sizeof *first_half);
    // Only a rank that does not exist would overwrite it, so its bound reaches over other blocks.
    double *unused = malloc((own_rank() < 0 ? n : 1) * sizeof *unused);
    double *history = calloc(1, sizeof *history);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < n; i++)
            work[i] = value + i;
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++)
                grid[i][j] = work[i * j];
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < half; j++)
                partial_rows[i][j] = grid[j][i];
        memset(first_half, 0, half * sizeof *first_half);
        if (own_rank() < 0)
            memset(unused, 0, n * sizeof *unused);
        partial_rows[0][half] += partial_rows[step][1];
        first_half[half] += first_half[0] + value;
        *history += value;
        value = couple(1e-3 * (partial_rows[0][half] + first_half[half] + *history));
    }
    free(work);
    free(first_half);
    free(unused);
    free(history);
    return value;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    return finish(smooth(CELLS, SIDE / 2, own_rank()));
}
