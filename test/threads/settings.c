// What the loop has set in OpenMP comes back, and what it set after the checkpoint is undone.
// RUN: all-levels --flags -fopenmp %t %s
#include "../support/coupling.h"

#include <omp.h>

static double describe_settings(void) {
    int threads = 0, chunk;
#pragma omp parallel reduction(+ : threads)
    threads++;
    omp_sched_t kind;
    omp_get_schedule(&kind, &chunk);
    return threads + 10 * (kind & 7) + 100 * chunk + 1000 * omp_get_max_active_levels() +
           1e4 * omp_get_default_device() + 1e5 * omp_get_max_teams() +
           1e6 * omp_get_teams_thread_limit();
}

int main(int argc, char **argv) {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    omp_set_num_threads(3);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = couple(value + describe_settings() + omp_get_dynamic());
        if (step == 5) {
            omp_set_num_threads(2);
            omp_set_schedule(omp_sched_guided, 7);
            omp_set_num_teams(4);
        }
        if (step == 9) {
            omp_set_num_threads(1);
            omp_set_dynamic(1);
            omp_set_max_active_levels(3);
            omp_set_default_device(2);
            omp_set_teams_thread_limit(5);
        }
    }
    return finish(value);
}
