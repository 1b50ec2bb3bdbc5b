// A global object starts MPI, communicates, and ends MPI. The failure comes in the loop, or after
// it, from where all ranks go back through main.
// RUN: all-levels %t %s
// RUN: resilcxx %s -o %t/app
// RUN: timeout 60 resil run -n 2 --spares 1 --every 4 --recovery global --kill-at 1@leave %t/app | sort | diff - <(sort %t/plain.out)
//
// RUN: not timeout 60 resil run -n 2 --spares 1 --kill-at 1@meet %t/app 2>&1 | FileCheck %s
// CHECK: resil: a process died before the first checkpoint of a program that starts MPI before main
#define OMPI_SKIP_MPICXX 1
#include "Inputs/digest.h"

struct Environment {
    MPI_Comm comm;
    int seed = 0;

    Environment() {
        MPI_Init(nullptr, nullptr);
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        if (own_rank() == 0)
            seed = 3;
        MPI_Bcast(&seed, 1, MPI_INT, 0, comm);
    }

    ~Environment() {
        meet(comm);
        print_digest(own_rank());
        MPI_Comm_free(&comm);
        MPI_Finalize();
    }
} environment;

int main() {
    mix(own_rank());
    for (int round = 0; round < environment.seed; round++)
        meet(environment.comm);
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        meet(environment.comm);
    meet(environment.comm);
}
