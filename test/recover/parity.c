// Parity in place of partner copies. The ranks' states and set-up logs differ in size, and little
// of them changes.
// RUN: pair gcc %s %t
// DEFINE: %{run} = resil run -n 5 --every 4 --events %t.events

// Two neighbours die together, which partner copies would not survive. Later a third dies.
// RUN: env RESIL_PARITY=5 RESIL_PARITY_LOSSES=2 \
// RUN:   same-result -n 5 --kill 1@10 --kill 2@10 --kill 0@17 %t.plain %t
// RUN: grep '"checkpoint".*"iteration":0,.*"sent":[0-9]\{7\},"transfer":"lean"' %t.events

// Two groups, of two and of three, each lose a rank, and only those go back.
// RUN: env RESIL_PARITY=2 RESIL_TRANSFER=wait \
// RUN:   same-result -n 5 --every 2 --recovery local --kill 3@9 --kill 4@17 %t.plain %t
// RUN: grep '"checkpoint".*"iteration":0,.*"sent":3[0-9]\{6\},' %t.events
// RUN: grep '"checkpoint".*"iteration":6,.*"sent":1[0-9]\{6\},' %t.events

// A checkpoint that has come from a file is guarded too.
// RUN: rm -rf %t.dir && not %{run} --parity 5 --dir %t.dir --retries 0 --kill 1@14 %t
// RUN: %{run} --parity 5 --dir %t.dir --spares 1 --every 100 --kill 3@18 %t > %t.out
// RUN: diff <(sort %t.plain.out) <(sort %t.out)
// RUN: grep -E '"event":"resume".*"iteration":(8|12)}' %t.events | count 5
// RUN: grep -E '"iteration":(8|12),"role":"replacement"' %t.events | count 1
// RUN: grep '"event":"recovery".*"level":"local"' %t.events | count 5

// RUN: not %{run} --parity 5 --spares 2 --retries 0 --kill 1@10 --kill-at 3@revoke %t 2>&1 | FileCheck %s --check-prefix=TWO
// TWO: rank 1 died, and its group has lost more ranks than parity can rebuild; start the job again with --parity-losses 2
// RUN: not %{run} --parity 8 --parity-losses 5 %t 2>&1 | FileCheck %s --check-prefix=SMALL
// SMALL: a parity group of 5 cannot rebuild 5 of its ranks
// RUN: not %{run} --parity 33 %t 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: --parity: bad value '33'; expected a number of ranks from 2 to 32
#include "../support/coupling.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int count = 300001 - 50000 * own_rank();
    double *cells = calloc((size_t)count, sizeof *cells), x = own_rank();
    for (int i = 0; i < count; i++)
        cells[i] = i * (x + 1);
    for (int root = 0; root < rank_count(); root++)
        MPI_Bcast(cells, 3000 + 7001 * root, MPI_DOUBLE, root, MPI_COMM_WORLD);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        cells[(long)step * 77773 % count] += x;
        for (int i = 0; i < count; i++)
            x += cells[i] / count / count;
        x = couple(x);
    }
    free(cells);
    return finish(x);
}
