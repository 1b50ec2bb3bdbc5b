// The interval holds when a loop slows down at once, and when a loop with a shorter one follows. A
// slow iteration sleeps for 50 ms, so four of them outlast the interval of 0.2 s, whatever the
// load. The bound is two more, and one for a rank that is ahead.
// RUN: pair gcc %s %t && pair gcc %s %t.team -fopenmp
// DEFINE: %{gaps} = awk -f %S/Inputs/gaps.awk
// RUN: same-result -n 2 --every '' --kill 1@20020 %t.plain %t
// RUN: %{gaps} -v from=20000 -v to=20024 -v most=7 %t.events
// RUN: %{gaps} -v from=20024 -v to=20030 -v most=1 %t.events
//
// Only the last rank slows down, and the others are ahead of it.
// RUN: same-result -n 3 --every '' --recovery local --expect any --kill 1@20020 %t.plain %t one
// RUN: %{gaps} -v from=20000 -v to=20024 -v most=7 %t.events
//
// A signal to stop comes in the first slow iteration.
// RUN: rm -rf %t.dir %t.stop %t.team.events
// RUN: not resil run -n 2 --dir %t.dir --file-every 1h --events %t.stop %t all stop
// RUN: FileCheck %s < %t.stop
// Twice the 0.2 s of a round are 8 iterations. Only one rank has the signal, which adds one.
// CHECK: "event":"stop"{{.*}}"iteration":200{{0[0-9]|1[0-2]}}}
//
// RUN: export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
// RUN: resil run -n 2 --spares 1 --events %t.team.events %t.team >%t.team.out
// RUN: diff <(sort %t.team.out) <(mpirun -n 2 %t.team.plain | sort)
// RUN: %{gaps} -v from=20000 -v to=20024 -v most=7 %t.team.events
#include "../support/coupling.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { FAST = 20000, SLOW = 24, LATER = 6 };

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int slows = argc == 1 || strcmp(argv[1], "one") != 0 || own_rank() == rank_count() - 1;
    double value = own_rank();
#pragma omp parallel
#pragma resil loop every(0.2s)
    for (int step = 0; step < FAST + SLOW; step++) {
#pragma omp master
        {
            if (step >= FAST - 1)
                value = couple(value);
            if (step == FAST && argc > 2 && own_rank() == 1)
                raise(SIGUSR1);
            if (step >= FAST && slows)
                usleep(50000);
        }
#pragma omp barrier
    }
#pragma resil loop every(1)
    for (int step = 0; step < LATER; step++)
        value = couple(value);
    return finish(value);
}
