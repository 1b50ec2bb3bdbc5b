// No clock runs backwards on a replacement, or leaps ahead, even if its node's clocks are a day
// off.
// RUN: survive --opt -O2 --cc gcc %t %s
// RUN: grep -c 'result sound' %t/gcc-O2.out | grep -x 3
// RUN: %if time-namespaces %{ for offset in 86400 -60; do \
// RUN:   timeout 30 resil run -n 3 --spares 1 --every 4 --kill 1@10 sh -c \
// RUN:   'exec unshare --time --monotonic $((OMPI_COMM_WORLD_RANK == 3 ? $1 : 0)) "$0"' \
// RUN:   %t/gcc-O2 $offset | grep -c 'result sound' | grep -x 3 || exit 1; done %}
#include "../support/coupling.h"

#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

enum { CLOCKS = 7 };

static double seconds_on(clockid_t id) {
    struct timespec now;
    clock_gettime(id, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void read_clocks(double readings[CLOCKS]) {
    struct rusage used;
    struct tms ticks;
    getrusage(RUSAGE_SELF, &used);
    times(&ticks);
    readings[0] = MPI_Wtime();
    readings[1] = seconds_on(CLOCK_MONOTONIC);
    readings[2] = seconds_on(CLOCK_REALTIME);
    readings[3] = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    readings[4] = (double)clock() / CLOCKS_PER_SEC;
    readings[5] = (double)used.ru_utime.tv_sec + 1e-6 * (double)used.ru_utime.tv_usec;
    readings[6] = (double)ticks.tms_utime / (double)sysconf(_SC_CLK_TCK);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double before[CLOCKS], now[CLOCKS], value = 0;
    int wrong = 0;
    read_clocks(before);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        read_clocks(now);
        for (int i = 0; i < CLOCKS; i++)
            wrong |= (now[i] < before[i] || now[i] > before[i] + 20) << i;
        // Uses more processor time than a spare has.
        for (volatile long spin = 0; step == 1 && spin < 100000000; spin++)
            continue;
        value = couple(value);
        read_clocks(before);
    }
    printf(wrong ? "result wrong clocks: %#x\n" : "result sound\n", wrong);
    return finish(value);
}
