// Every form of loop and every way out of one keeps its meaning, also across a rollback.
// RUN: %same_as_plain %gcc %s %t.gcc -std=gnu99
// RUN: %same_as_plain %clang %s %t.clang
// RUN: env DESCRIBE=1 %t.gcc | FileCheck %s
#include <stdio.h>

int exchange(int value);

struct pair {
    int first, second;
};

static int survivals;
static void note_survival(void) {
    survivals++;
}

// CHECK-LABEL: loop counted in counted,
// CHECK: exit 2
static int counted(int limit) {
    int sum = 0;
#pragma resil loop on_survivor(note_survival)
    for (int i = exchange(0), j = 1; exchange(i) < limit; i += exchange(1), j++)
        if (i == 1)
            continue;
        else if (i == 7)
            break;
        else
            sum += i * j;
    return sum;
}

// CHECK-LABEL: loop trailing in trailing,
static int trailing(int n) {
    int sum = 0;
    _Pragma("resil loop") do {
        if (n % 2)
            continue;
        sum += n;
    }
    while (n-- > 0)
        ;
    return sum;
}

// CHECK-LABEL: loop returning in returning,
// CHECK: the returned value: struct pair, in-place, 8 bytes
// CHECK: exit 4
static struct pair returning(int n) {
    double scratch[n];
#pragma resil loop
    while (1) {
        struct pair inner = {n, 2 * n};
        scratch[--n] = 1;
        if (n == 100)
            goto never;
        if (n == 1)
            return inner;
    }
never:
    return (struct pair){0, (int)scratch[0]};
}

// CHECK-LABEL: region nested in nested,
static int nested(int way) {
    int steps = 0;
    for (int round = 0; round < 4; round++) {
#pragma resil region
        {
#pragma resil loop name(inner)
            for (;;) {
                switch (++steps % 4) {
                case 0:
                    break;
                case 1:
                    continue;
                default:
                    if (way == 0)
                        return steps + 100;
                    if (way == 1)
                        goto out;
                }
                break;
            }
            if (way == 2)
                continue;
            if (way == 3)
                break;
            steps += 10;
        }
        steps += 1000;
    }
out:
    return steps;
}

static void dangling(int run, int *total) {
    if (run)
#pragma resil loop
        for (int i = 0; i < 5; i++) {
            if (i == 3)
                return;
            *total += i;
        }
    else
        *total = -1;
}

int main(void) {
    printf("%d\n", counted(9));
    printf("%d\n", trailing(6));
    printf("%d\n", returning(5).second);
    for (int way = 0; way < 5; way++)
        printf("%d\n", nested(way));
    for (int run = 0, total = 0; run < 2; run++) {
        dangling(run, &total);
        printf("%d\n", total);
    }
    return survivals > 1;
}
