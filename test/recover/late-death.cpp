// A rank dies after the others have agreed that the job is over. That loses nothing, unless the
// rank had an exit handler left to run.
// RUN: mpicxx %s -o %t.plain && resilcxx %s -o %t
// RUN: mpirun -n 3 %t.plain | sort > %t.wanted
// DEFINE: %{run} = resil run -n 3 --spares 1 --retries 0 --every 4 --events %t.events
//
// RUN: %{run} --kill-at 0@exit %t | sort | diff %t.wanted -
// RUN: FileCheck %s --implicit-check-not='"recovery"' < %t.events
// CHECK: "event":"kill"{{.*}}"step":"exit"
//
// RUN: not %{run} --kill-at 1@exit %t handler 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: resil: the job failed: 1 of 3 ranks did not finish, rank 1 among them
//
// A rank that has said that it is done takes that back when it must go back.
// RUN: not %{run} --kill-at 1@finish --kill-at 0@restore %t 2>&1 | FileCheck %s --check-prefix=BACK
// BACK: resil: rank 0 died {{.*}} no spare is left
#include "../support/coupling.h"

#include <cstdlib>
#include <iostream>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (argc > 1)
        std::atexit([] { std::cout << "the handler has run\n"; });
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value);
    return finish(value);
}
