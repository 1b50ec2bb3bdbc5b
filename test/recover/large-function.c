// A caller with many variables and many calls keeps them in memory rather than copying them at each
// call, which would take gcc minutes to optimize. They are state all the same.
// RUN: survive --opt -O2 --kill 1@30 %t %s
// RUN: resil instrument %s -o %t.i && grep -q 'address = &v7;' %t.i && not grep -q resil_.*_v7 %t.i
#include "../support/coupling.h"

#define EIGHT(apply) apply(0) apply(1) apply(2) apply(3) apply(4) apply(5) apply(6) apply(7)
#define DECLARE(n) double v##n = (n), w##n = 1;
#define ADVANCE(n)                                                                                 \
    v##n = relax(w##n);                                                                            \
    w##n = relax(v##n + v0);                                                                       \
    v0 = relax(v##n / 2);
#define ADD(n) +v##n + w##n // NOLINT(bugprone-macro-parentheses): a term of a sum

static double relax(double value) {
#pragma resil loop
    for (int step = 0; step < 2; step++)
        value = couple(value / 2);
    return value;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    EIGHT(DECLARE)
    for (int round = 0; round < 2; round++) {
        EIGHT(ADVANCE)
    }
    return finish(0 EIGHT(ADD));
}
