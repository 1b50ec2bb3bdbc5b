// OpenMP's pragmas stay with their statements, and its hidden state is named.
// RUN: %same_as_plain %gcc %s %t -fopenmp -foffload=disable
// RUN: env DESCRIBE=1 %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

int exchange(int value);

// CHECK: obstacle seed in , line [[@LINE+2]] (a threadprivate variable) always
int seed;
#pragma omp threadprivate(seed)

static int identity(int x) {
    return x;
}
static int (*indirect)(int) = identity;

static void run(long *cells) {
#pragma resil loop
    for (int step = 0; exchange(step) < 12; step++)
#pragma omp parallel for num_threads(2) default(none) shared(cells, step, indirect)
        for (int i = 0; i < 4; i++)
            cells[i] += indirect(i * step);
}

int main(void) {
    long cells[4] = {0};
#pragma omp parallel num_threads(2) default(none) shared(indirect)
    free((long *)calloc(1, sizeof(long) + indirect(0)));
    // CHECK: obstacle omp target enter data in , line [[@LINE+1]] (data on a device)
#pragma omp target enter data map(to : cells)
    // CHECK: call run in main, {{.*}}OpenMP data region{{.*}} refused
#pragma omp target data map(cells)
    run(cells);
    printf("%ld\n", cells[3]);
    return 0;
}
