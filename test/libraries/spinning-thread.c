// A thread that never rests is refused before the first iteration.
// RUN: resilcc -pthread %s -o %t && not resil run -n 1 %t 2>&1 | FileCheck %s
// CHECK: resil: a thread that the program has started has not come to rest at the head of the loop
// CHECK-NOT: iteration
#include "../support/coupling.h"

#include <pthread.h>

static _Atomic int has_work;

static void *spin(void *unused) {
    while (!has_work)
        continue;
    return unused;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    pthread_create(&(pthread_t){0}, NULL, spin, NULL);
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        puts("iteration");
    return finish(0);
}
