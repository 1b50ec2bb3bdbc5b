// The callbacks run on the restored state, once, and join in a collective with each other.
// RUN: survive %t %s
// RUN: for out in %t/*-O?.out; do sort $out | FileCheck %s || exit 1; done
// CHECK: 0 survivor at step 8: 1 replaced, role 1
// CHECK-NEXT: 1 replacement at step 8: 1 replaced, role 2
// CHECK-NEXT: 2 survivor at step 8: 1 replaced, role 1
// CHECK-NEXT: result
#include "../support/coupling.h"

static int step;

#ifdef _RESIL
#include <resil.h>

static void compare_notes(const char *name, int replaced) {
    MPI_Allreduce(MPI_IN_PLACE, &replaced, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d %s at step %d: %d replaced, role %d\n", own_rank(), name, step, replaced,
           (int)resil_role());
}

static void survived(void) {
    compare_notes("survivor", 0);
}

static void replaced(void) {
    compare_notes("replacement", 1);
}
#endif

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop on_survivor(survived) on_replacement(replaced)
    for (step = 0; step < STEPS; step++)
        value = couple(value);
    return finish(value);
}
