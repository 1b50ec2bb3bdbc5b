// Survivors roll back online if the failure meets them at a head, or after the region. This loop
// does not communicate, so those are the only places.
// RUN: pair gcc %s %t.gcc -fopenmp && pair clang %s %t.clang -fopenmp
// DEFINE: %{run} = resil run -n 2 --every 4 --spares 1 --recovery global --events %t.events
// RUN: same-result -n 2 --every 6 --kill 1@10 --kill 0@19 %t.gcc.plain %t.gcc
// RUN: FileCheck %s --check-prefix=CALLBACKS < %t.gcc.out
// CALLBACKS-DAG: survivor: 6
// CALLBACKS-DAG: replacement: 6
// RUN: same-result -n 2 --every 6 --kill 1@10 --kill 0@19 %t.clang.plain %t.clang
// RUN: FileCheck %s --check-prefix=CALLBACKS < %t.clang.out
//
// The loop's first checkpoint fails, so the threads leave the region to go back to the one before.
// RUN: for program in %t.gcc %t.clang; do rm -f %t.events && \
// RUN:   %{run} --kill-at 1@save:2 $program >%t.out && \
// RUN:   diff <(sort -u %t.out) <(sort $program.plain.out) && \
// RUN:   FileCheck %s --check-prefix=OUTWARD < %t.events || exit 1; done
// OUTWARD: "event":"kill"
// OUTWARD-DAG: "event":"recovery"{{.*}}"iteration":0,"role":"survivor"
// OUTWARD-DAG: "event":"recovery"{{.*}}"iteration":0,"role":"replacement"
#include "../support/coupling.h"

#include <omp.h>

// Only the main thread runs a callback, so it must get all of this work.
static void tell(const char *role) {
    static int sum;
    sum = 0;
#pragma omp for
    for (int i = 0; i < 4; i++)
        sum += i;
    printf("%s: %d\n", role, sum);
}

__attribute__((unused)) static void survived(void) {
    tell("survivor");
}

__attribute__((unused)) static void replaced(void) {
    tell("replacement");
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    long total = own_rank();
#pragma resil region
    {
        long own = total;
#pragma omp parallel firstprivate(own) reduction(+ : total)
#pragma resil loop on_survivor(survived) on_replacement(replaced)
        for (int step = 0; step < STEPS; step++) {
            own = (own * 31 + omp_get_thread_num() + step) % 1009;
            total += own;
        }
    }
    return finish(couple((double)total));
}
