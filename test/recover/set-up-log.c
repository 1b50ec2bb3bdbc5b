// Set-up polls a great deal and receives 64 MB. Empty polls take no room, and the rest goes to
// disk.
// RUN: rm -rf %t && mkdir -p %t/spill && export RESIL_LOG_LIMIT=3M RESIL_SPILL_DIR=%t/spill
// A poll that yields costs a time slice beside a busy process.
// RUN: export OMPI_MCA_mpi_yield_when_idle=0
// RUN: survive --opt -O2 --cc gcc -n 2 %t %s
// RUN: grep -c 'result under 40 MB: 1' %t/gcc-O2.out | grep -x 2
// RUN: rmdir %t/spill
// RUN: FileCheck %s < %t/gcc-O2.err
// RUN: FileCheck %s --check-prefix=EVENT < %t/gcc-O2.events
// CHECK: resil: first checkpoint: {{.*}} the largest set-up log has 67.1 MB, and takes up to {{[0-9.]+}} s to replay
// EVENT: "event":"set-up",{{.*}}"bytes":671{{[0-9]+}},"seconds":
//
// RUN: cd /dev/shm && not resil run -n 2 %t/gcc-O2 2>&1 | FileCheck %s --check-prefix=FULL
// RUN: cd %t
// RUN: not resil run -n 2 --spill-dir %t --spill-limit 9M %t/gcc-O2 2>&1 | FileCheck %s --check-prefix=FULL
// FULL: resil: {{.*}} do not fit the set-up log; raise --spill-limit, name a larger disk
#include "../support/coupling.h"
#include "Inputs/memory.h"

enum { POLLS = 100000, MESSAGES = 64, DOUBLES = (1 << 20) / sizeof(double) };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    static double table[DOUBLES];
    double value = 0;
    int found, done;
    MPI_Request never;
    MPI_Irecv(&value, 1, MPI_DOUBLE, 0, 9, MPI_COMM_WORLD, &never);
    for (int i = 0; i < POLLS; i++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Test(&never, &done, MPI_STATUS_IGNORE);
    }
    MPI_Cancel(&never);
    MPI_Wait(&never, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++) {
        table[DOUBLES - 1] = own_rank() ? -1 : i;
        MPI_Bcast(table, DOUBLES, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        // A wrong value in a replay would show as a call that the log lacks.
        if (table[DOUBLES - 1] != i)
            MPI_Barrier(MPI_COMM_WORLD);
    }
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value + found + done);
    printf("result under 40 MB: %d\n", anonymous_kilobytes() < 40000);
    return finish(value);
}
