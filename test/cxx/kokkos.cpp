// Views in host memory: aliases, subviews, swaps, and views that are made and resized in the loop.
// RUN: survive --opt -O2 --kill 0@6 --kill 2@15 \
// RUN:   --flags '-I/usr/include/trilinos -w -ltrilinos_kokkoscore' %t %s
#include "../support/coupling.h"

#include <Kokkos_Core.hpp>

#include <utility>

static double simulate() {
    Kokkos::View<double **> now("now", 16, 8), next("next", 16, 8);
    Kokkos::View<double **> alias = now;
    auto edge = Kokkos::subview(now, 3, Kokkos::ALL());
    Kokkos::View<double *> history("history", 1);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        double inflow = couple(edge(step % 8) + history(step / 2)), sum = 0;
        Kokkos::View<double *> weights("weights", 16);
        Kokkos::parallel_for(
            16, KOKKOS_LAMBDA(int i) {
                weights(i) = 1.0 / (i + 2);
                for (int j = 0; j < 8; j++)
                    next(i, j) = weights(i) * now((i + 1) % 16, j) + inflow / (j + 4);
            });
        std::swap(now, next);
        Kokkos::parallel_reduce(
            16, KOKKOS_LAMBDA(int i, double &part) { part += alias(i, 1); }, sum);
        Kokkos::resize(history, step + 2);
        history(step + 1) = sum / 16;
    }
    printf("result %s %d\n", history.label().c_str(), alias.use_count());
    return history(STEPS) + history(3) + edge(2);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Kokkos::initialize(argc, argv);
    double value = simulate();
    Kokkos::finalize();
    return finish(value);
}
