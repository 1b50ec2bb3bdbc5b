// Survivors stay inside MPI calls that no exception could leave: in a destructor, under noexcept,
// and in a loop that a team of threads runs.
// RUN: pair g++ %s %t
// RUN: %alone 1 --every 8 --kill 1@14 %t.plain %t
// RUN: not same-result --recovery global --every 8 --kill 1@14 %t.plain %t 2>&1 | FileCheck %s
// CHECK: cannot be unwound
//
// With no flag, the shape of the loop decides.
// RUN: pair g++ %s %t.team -fopenmp
// RUN: %alone "0 2" --recovery "" --expect local --every 4 --kill 2@7 --kill 0@19 %t.team.plain %t.team
// RUN: FileCheck %s --check-prefix=TEAM < %t.team.events
// TEAM: "level":"local","why":"MPI is called in a parallel region
// RUN: grep 'resil: checkpoints go to' %t.team.err
//
// A job that may not be relaunched keeps no files.
// RUN: resil run -n 2 --spares 1 --retries 0 %t.team 2>&1 | grep 'in a parallel region .* add --dir'
#include "Inputs/counted.h"

#ifdef _OPENMP
#include <omp.h>
#else
static int omp_get_thread_num() {
    return 0;
}
#endif

struct Coupling {
    double &value;
    ~Coupling() { value = couple(value); }
};

static double couple_safely(double value) noexcept {
    return couple(value);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    double shared = own_rank(), parts[2] = {0, 0};
#pragma omp parallel num_threads(2)
    {
        double own = omp_get_thread_num();
#pragma resil loop
        for (int step = 0; step < STEPS; step++) {
            own = own / 3 + shared;
            parts[omp_get_thread_num()] = own;
#pragma omp barrier
#pragma omp master
            {
                count_iteration(step);
                Coupling at_the_end{shared};
                shared = couple_safely(parts[0] / 4 + parts[1] / 8);
            }
#pragma omp barrier
        }
    }
    return finish(shared);
}
