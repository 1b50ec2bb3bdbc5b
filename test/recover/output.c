// Standard output is the plain build's, rank by rank and byte for byte, although rank 0 dies twice
// and rank 2 once. It is not held back: the job cannot end until the reader has seen a line from
// the last replacement, printed after the last checkpoint.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: mpicc %s -o plain && resilcc %s -o protected
//
// mpirun would join the unfinished lines of different ranks, so each writes a file.
// RUN: touch seen && timeout --foreground 60 mpirun -n 3 sh -c './plain >plain.$PMIX_RANK'
// RUN: rm seen
// RUN: timeout --foreground 60 resil run -n 3 --spares 3 --every 4 --kill 0@6 --kill 2@11 \
// RUN:     --kill 0@15 ./protected 2>errors | tee output | sed -n '/^0 waits/e touch seen'
// RUN: grep 'a spare has taken over' errors | count 3
// RUN: for rank in 0 1 2; do grep -a "^$rank " output | cmp - <(sed 1d plain.$rank | grep -a "") || exit 1; done
// RUN: grep -av '^[012] ' output | sort | uniq -c | FileCheck %s --match-full-lines
// RUN: test "$(tail -c 16 output)" = 'with no newline.'
// CHECK-NOT:  {{.}}
// CHECK:      3 before MPI_Init
// CHECK-NEXT: 3 replaced
// CHECK-NEXT: 6 survived
// CHECK-NOT:  {{.}}
#include "../support/coupling.h"

#include <unistd.h>

#ifdef _RESIL
static void survived(void) {
    puts("survived");
}

static void replaced(void) {
    puts("replaced");
}
#endif

// Leaves a line unfinished, for the checkpoint or the death at the next head to fall in.
static void print_step(int rank, int step, double value) {
    printf("ends in step %d\n%d value %a\n", step, rank, value);
    printf("%d odd %c\xff\r\n%d [1,1]<stdout>: long %0*d\n", rank, 0, rank, 10000, step);
    printf("%d begins in step %d and ", rank, step);
    fflush(stdout);
}

int main(int argc, char **argv) {
    puts("before MPI_Init");
    MPI_Init(&argc, &argv);
    int rank = own_rank();
    double value = 0;
    printf("%d begins in set-up and ", rank);
#pragma resil loop on_survivor(survived) on_replacement(replaced)
    for (int step = 0; step < STEPS; step++) {
        value = couple(value);
        print_step(rank, step, value);
    }
    printf("ends after the loop\n%d waits\n", rank);
    while (access("seen", F_OK) != 0)
        usleep(10000);
    if (rank == 0)
        printf("0 ends with no newline.");
    return MPI_Finalize();
}
