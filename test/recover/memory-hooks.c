// Open MPI and UCX patch the functions that dlsym gives them for mmap and its kin. Those must be
// the C library's, or memory that it unmaps would stay registered with the network.
// RUN: resilcc -D_GNU_SOURCE %s -o %t && unset UCX_MEM_EVENTS
// RUN: not random-addresses resil run -n 2 %t 2>&1 | FileCheck %s
// CHECK-DAG: mmap: {{.*}}/libc.so
// CHECK-DAG: munmap: {{.*}}/libc.so
// CHECK-DAG: mremap: {{.*}}/libc.so
//
// Resil sees the program's calls all the same.
// CHECK-DAG: resil: memory that {{.*}} got from mmap changes in the loop
#include "../support/coupling.h"

#include <dlfcn.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const char *names[] = {"mmap", "munmap", "mremap"};
    Dl_info found;
    for (int i = 0; i < 3 && own_rank() == 0; i++)
        if (dladdr(dlsym(RTLD_DEFAULT, names[i]), &found))
            fprintf(stderr, "%s: %s\n", names[i], found.dli_fname);
    double *cell = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        *cell = couple(*cell);
    return finish(*cell);
}
