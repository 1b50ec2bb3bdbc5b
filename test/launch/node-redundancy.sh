#!/usr/bin/env bash
# Node memory holds the state no more often than it must, and parity there makes up for lost hosts.
# REQUIRES: hosts
# RUN: env LOST=host1 FILES=43 hosts --apart 4 scenario --cc gcc %t %s
# RUN: env LOST=host2 FILES=29 RESIL_PARITY=4 hosts --apart 4 scenario --cc gcc %t %s
# RUN: env LOST="host1 host2" FILES=43 RESIL_PARITY=4 RESIL_PARITY_LOSSES=2 \
# RUN:   hosts --apart 4 scenario --cc gcc %t %s
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/Inputs/checks.sh"

cat >large.c <<'END'
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
enum { CELLS = 8 << 20 };
int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unsigned *cells = calloc(CELLS - rank * 5000, sizeof *cells), total = 1;
#pragma resil loop
    for (int step = 0; step < 8; step++) {
        unsigned sum = 0;
        for (int i = 0; i < CELLS - rank * 5000; i++)
            sum += cells[i] = cells[i] * 3 + total + i * (rank + 1);
        MPI_Allreduce(&sum, &total, 1, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
        if (step == 6 && system("test -e gate || { touch waits; until test -e gate; do sleep 0.1; done; }"))
            return 1;
    }
    if (rank == 0)
        printf("result %u\n", total);
    return MPI_Finalize();
}
END
mpicc -O2 large.c -o large.plain
resilcc -O2 large.c -o large
touch gate
mpirun -n 4 ./large.plain >expected
state=32

is_filed() {
    test -e waits && grep '"event":"file".*"iteration":6,"tier":"local"' events &&
        for host in host1 host2 host3; do
            on-host $host '! ls /dev/shm/resil-memory-*/*/*/* | grep partial' || return
        done
}

# The first host has FILES tenths of the state in its files. Its rank has the state, half as much in
# the buffers of MPI and of the transfer, and no image.
holds_state_once() {
    test "$(du -sm /dev/shm/resil-memory-* | cut -f 1)" -le $((state * FILES / 10)) &&
        awk "/^RssAnon/ { exit \$2 > $((state * 1024 * 17 / 10)) }" \
            "/proc/$(pgrep --oldest --ns $$ --nslist pid --exact large)/status"
}

rm gate
resil run -n 4 --spares 1 --recovery relaunch --every 2 --events events \
    --mpirun-args '--host host0,host1,host2,host3' ./large </dev/null >output 2>errors &
job=$!
await is_filed
await holds_state_once
for host in $LOST; do
    crash-host "$host"
done
touch gate
ends_with 0 $job
diff expected output
grep '"event":"resume".*"tier":"local".*"iteration":6}' events | count 4
