// A crash that comes back is the program's own, and costs one spare. One that does not is a
// failure.
// RUN: rm -rf %t && mkdir %t && cd %t && resilcc -O1 %s -o program && ulimit -c 0
// DEFINE: %{run} = timeout 30 resil run -n 3 --every 4 --events events
//
// RUN: (%{run} --spares 3 ./program fault || echo status $?) 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: grep -c '"failure"' events | grep -x 1
// FAULT: resil: rank 1 crashed (Segmentation fault) at iteration 6 for the second time
// FAULT: status 139
//
// RUN: (%{run} --spares 3 ./program abort || echo status $?) 2>&1 | FileCheck %s --check-prefix=ABORT
// ABORT: resil: rank 1 crashed (Aborted) at iteration 6 for the second time
// ABORT: status 134
//
// RUN: (%{run} --spares 3 ./program all || echo status $?) 2>&1 | FileCheck %s --check-prefix=ALL
// ALL: resil: rank {{.}} crashed (Segmentation fault)
// ALL: status 139
//
// RUN: (%{run} ./program fault || echo status $?) 2>&1 | FileCheck %s --check-prefix=NO-SPARE
// NO-SPARE: resil: rank 1 crashed (Segmentation fault) near iteration {{.}} and no spare is left
// NO-SPARE: status 139
//
// RUN: (timeout 30 mpirun --with-ft ulfm -n 5 -x RESIL_SPARES=2 ./program fault || echo status $?) 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: for the second time
// BARE-NOT: status 124
//
// RUN: %{run} ./program never | sort > expected
// RUN: %{run} --spares 2 ./program once | sort | diff expected -
// RUN: grep -c '"failure"' events | grep -x 2
#include "../support/coupling.h"
#include "../support/launcher.h"

#include <stdlib.h>
#include <string.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        const char *mode = argv[1];
        if (step == 6 && own_rank() == 1 && strcmp(mode, "abort") == 0)
            abort();
        if (step == 6 && ((own_rank() == 1 && !strcmp(mode, "fault")) || !strcmp(mode, "all")))
            *nowhere = 1;
        // Rank 1 is first process 1 and then process 3.
        int process = own_process();
        if (strcmp(mode, "once") == 0 && (process == 1 ? step == 7 : process == 3 && step == 6))
            *nowhere = 1;
        value = couple(value);
    }
    return finish(value);
}
