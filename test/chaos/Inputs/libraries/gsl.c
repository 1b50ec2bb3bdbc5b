// VEGAS, which refines its grid from one call to the next, with GSL's own generator.
#include "steps.h"

#include <gsl/gsl_monte_vegas.h>

static double integrand(double *x, size_t dimensions, void *width) {
    return 1 / (*(double *)width + x[0] * x[0] + x[1] * x[2]);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    gsl_rng_default_seed = 11 + own_rank();
    gsl_rng *generator = gsl_rng_alloc(gsl_rng_ranlxd2);
    gsl_monte_vegas_state *state = gsl_monte_vegas_alloc(3);
    double width = 1, low[3] = {0}, high[3] = {1, 1, 1}, estimates[2];
    gsl_monte_function function = {integrand, 3, &width};
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        gsl_monte_vegas_integrate(&function, low, high, 3, 4000, generator, state, &estimates[0],
                                  &estimates[1]);
        width = 1 / mean(estimates[0]);
    }
    print_result(estimates, sizeof estimates);
    gsl_monte_vegas_free(state);
    gsl_rng_free(generator);
    return MPI_Finalize();
}
