// A solver that is called 10,000 times, between two other loops. The kills count across entries,
// and neither the checkpoint nor the replay grows with them.
// RUN: survive --cc 'gcc clang' --opt -O2 -n 2 --every 1000 --kill 1@2503 --kill 0@29500 %t %s
// RUN: awk -F '"bytes":' '/"event":"checkpoint"/ { if ($2 + 0 > 400000) exit 1 }' %t/gcc-O2.events
// RUN: FileCheck %s < %t/gcc-O2.events
// CHECK: "recovery"{{.*}}"iteration":2000,
// CHECK: "recovery"{{.*}}"iteration":29000,
//
// The last replacement has gone through one entry to get here, and then through those that were
// left.
// RUN: FileCheck %s --check-prefix=CALLS < %t/gcc-O2.err
// CALLS: rank 0 made 337 calls
#include "../support/coupling.h"
#include "../support/raw_calls.h"

#include <stdlib.h>
#include <sys/resource.h>

static double solve(double guess, const double *load) {
    const double target = *load;
#pragma resil loop
    for (int i = 0; i < 3; i++)
        guess = couple(guess) / 2 + target;
    return guess;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 1, total = 0, load = 0, *history = calloc(1000, sizeof *history);
    long calls = 0;
#pragma resil loop
    for (int i = 0; i < 10; i++)
        value = couple(value);
    for (int time = 0; time < 10000; time++) {
        load = time % 7 + history[time % 1000];
        calls = raw_count();
        value = solve(value, &load);
        total += history[time * 7 % 1000] = couple(value) / 8;
    }
#pragma resil loop
    for (int i = 0; i < 10; i++)
        total = couple(total);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("result under 60 MB: %d\n", usage.ru_maxrss < 60 * 1024);
    fprintf(stderr, "rank %d made %ld calls\n", own_rank(), calls);
    free(history);
    return finish(value + total);
}
