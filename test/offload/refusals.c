// Offloading that Resil does not follow is refused at its call.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: resilcc %offload -DASSOCIATE %s -o associate
// RUN: not resil run -n 1 --dir one ./associate 2>&1 | FileCheck %s --check-prefix=ASSOCIATE
// ASSOCIATE: calls omp_target_associate_ptr, which is a part of OpenMP's offloading
//
// gcc's constructs run on the host, unless its library finds a device.
// RUN: export OMP_TARGET_OFFLOAD=default RESIL_CC=gcc && resilcc -fopenmp -rdynamic %s -o gcc
// RUN: resil run -n 1 --dir two ./gcc | grep result
// RUN: DEVICES=1 not resil run -n 1 --dir three ./gcc 2>&1 | FileCheck %s --check-prefix=GCC
// GCC: calls GOMP_target_ext, which runs on a device through gcc's library
#include "../support/coupling.h"

#include <omp.h>
#include <stdlib.h>

#ifndef ASSOCIATE
int omp_get_num_devices(void) {
    return getenv("DEVICES") != NULL;
}
#endif

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#ifdef ASSOCIATE
    omp_target_associate_ptr(&value, omp_target_alloc(sizeof value, 0), sizeof value, 0, 0);
#endif
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(value)
        value += step;
    }
    return finish(value);
}
