// Every variable in scope at the head is state, in the storage that its uses allow.
// RUN: %same_as_plain %gcc %s %t.gcc
// RUN: %same_as_plain %clang %s %t.clang
// RUN: env DESCRIBE=1 %t.gcc | FileCheck %s
#include <stdio.h>

#define INTERVAL (2 * FACTOR)
#define FACTOR 10
#define CELLS(n) (2 * (n))

int exchange(int value);

static double outside[8];

static void run(register int n, double (*rows)[n]) {
    int level = 1;
    int taken = 0, *pointer = &taken;
    const int constant = 3;
    const int computed = n + 1;
    double lengths[n];
    int scratch = 0;
    _Bool unset;
    {
        double level = 0.5;
        // CHECK:      loop steps in run, line [[@LINE+16]] (20)
        // CHECK-NEXT:   n: int, copied, 4 bytes
        // CHECK-NEXT:   rows: {{.*}}, copied, 8 bytes
        // CHECK-NEXT:   level: int, in-place, 4 bytes
        // CHECK-NEXT:   taken: int, in-place, 4 bytes
        // CHECK-NEXT:   pointer: int *, copied, 8 bytes
        // CHECK-NEXT:   computed: int, in-place, 4 bytes
        // CHECK-NEXT:   lengths: double[], in-place, 24 bytes
        // CHECK-NEXT:   scratch: int, in-place, 4 bytes
        // CHECK-NEXT:   unset: _Bool, copied, 1 bytes
        // CHECK-NEXT:   level: double, copied, 8 bytes
        // CHECK-NEXT:   step: int, copied, 4 bytes
        // CHECK-NEXT:   scratch: int, skipped, 4 bytes
        // CHECK-NEXT:   outside[1{{.*}}]: double[], kept, 48 bytes
        // CHECK-NEXT: exit 1
#pragma resil loop name(steps) every(INTERVAL) skip(scratch) keep(outside[1 : CELLS(n)])
        for (int step = 0; step < 12; step++) {
            scratch = step * constant;
            unset = step % 2;
            lengths[step % n] = level += computed;
            *pointer += exchange(scratch) + unset;
            rows[1][step % n] += level;
        }
        printf("%g ", level);
    }
    printf("%d %d %g\n", level, taken, lengths[1]);
}

int main(void) {
    double grid[2][3] = {{0}};
    run(3, grid);
    printf("%g\n", grid[1][2]);
    return 0;
}
