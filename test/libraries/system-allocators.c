// Memory from OpenMP's and MKL's allocators is saved, though those libraries are not. What comes
// from any other allocator of such a library is refused once it changes.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gcc -O1 -fPIC -shared %S/Inputs/system-allocators.c -o libmkl_rt.so
// DEFINE: %{flags} = -fopenmp -L%t -Wl,-rpath,%t -lmkl_rt
// RUN: all-levels --flags '%{flags}' %t/run %s
// RUN: resilcc %s %{flags} -o program
// DEFINE: %{run} = not timeout 30 resil run -n 2 --spares 1 --every 4 ./program
// RUN: %{run} malloc 2>&1 | FileCheck %s
// RUN: %{run} mmap 2>&1 | FileCheck %s
// CHECK: resil: `unknown` points to memory of libmkl_rt.so that changes
#include "../support/coupling.h"

#include <omp.h>
#include <stdint.h>
#include <string.h>

void *MKL_malloc(size_t size, int alignment);
void MKL_free(void *block);
double *unknown_allocator(int maps);

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    omp_allocator_handle_t aligning =
        omp_init_allocator(omp_default_mem_space, 1, &(omp_alloctrait_t){omp_atk_alignment, 1024});
    double *fixed = omp_calloc(3, sizeof *fixed, aligning), *growing = NULL;
    double *of_mkl = MKL_malloc(512, 512), value = *of_mkl = 0;
    double *unknown = argc > 1 ? unknown_allocator(strcmp(argv[1], "mmap") == 0) : fixed + 1;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        growing = omp_realloc(growing, 100 * (step + 1) * sizeof *growing, omp_default_mem_alloc,
                              omp_default_mem_alloc);
        growing[step] = fixed[2] += value;
        *unknown += 1;
        *of_mkl += growing[step / 2];
        value = couple(*of_mkl / 64 + (double)((uintptr_t)fixed % 1024 + (uintptr_t)of_mkl % 512));
    }
    omp_free(growing, omp_default_mem_alloc);
    omp_free(fixed, aligning);
    MKL_free(of_mkl);
    return finish(value);
}
