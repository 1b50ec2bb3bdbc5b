// gcc works these out when compiling, and puts them in memory that cannot be written.
// RUN: survive --opt -O2 %t %s
#include "../support/coupling.h"

#include <cmath>

const double golden = (1 + std::sqrt(5.0)) / 2;
const double *const ratio = std::cos(0.0) > 0 ? &golden : nullptr;

static double damped(double value) {
    static const double factor = std::pow(0.5, 1.5);
    return value * factor;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(damped(value) + *ratio);
    return finish(value);
}
