// A caller's variables are registered around a call that may lead to a loop, and take the values
// that a restore has given them.
// RUN: %link_fake %gcc %s %t -O2 && env DESCRIBE=1 %t | FileCheck %s
// RUN: %link_fake %clang %s %t -O2 && env DESCRIBE=1 %t | FileCheck %s
#include <stdio.h>

void restore_callers(void);

static int harmless(int x) {
    return x + 1;
}

static int solve(const int *input) {
    restore_callers();
    return input ? *input : 7;
}

int main(void) {
    int restored = 1;
    int dead = harmless(2);
    int results[2] = {dead, 0};

    // CHECK-NOT:  call harmless
    // CHECK:      call solve in main, line [[@LINE+6]]{{$}}
    // CHECK-NEXT:   restored: int, copied
    // CHECK-NEXT:   results: int[2], in-place
    // CHECK-NEXT: call restore_callers in solve,
    // CHECK-NEXT:   input: const int *, copied
    // CHECK-NEXT: statement 1001
    solve(NULL);
    printf("statement %d\n", restored);

    // CHECK: call solve in main, line [[@LINE+2]]{{$}}
    // CHECK: added 2008
    restored += solve(NULL);
    printf("added %d\n", restored);

    // CHECK: call solve in main, line [[@LINE+2]]{{$}}
    // CHECK: indexed 3 7
    results[restored / 3000] = solve(NULL);
    printf("indexed %d %d\n", results[0], results[1]);

    // CHECK: call solve in main, line [[@LINE+2]]{{$}}
    // CHECK: tested 4008
    if (restored && solve(results) > 1)
        printf("tested %d\n", restored);

    // CHECK: call solve in main, line [[@LINE+1]] temporaries{{$}}
    int sum = results[0] + solve(NULL);

    // CHECK:      call solve in main, line [[@LINE+5]]{{$}}
    // CHECK-NEXT:   restored: int, copied
    // CHECK-NEXT:   results:
    // CHECK-NEXT:   sum: int, in-place
    for (int once = 0; once < 1; once++) {
        int sum = solve(NULL);
        printf("hidden %d\n", sum);
    }
    // CHECK: last 10 6008
    printf("last %d %d\n", sum, restored);
    return 0;
}
