// Messages about memory of no clear type, and about what MPI holds, name a place and a cure.
// RUN: resilcc %s -o %t
// RUN: random-addresses resil run -n 2 --spares 1 %t 2>&1 | FileCheck %s --check-prefix=GUESS
// GUESS: the heap block of 64 bytes that `block` points to has no clear type
// RUN: random-addresses resil run -n 2 --spares 1 %t attribute 2>&1 | FileCheck %s --check-prefix=MPI
// MPI: or the value of an MPI attribute, lies in memory of {{.*}}; complete the request or delete
#include <locale.h>
#include <mpi.h>
#include <stdlib.h>

static int target;
static double *as_numbers;
static int **as_pointers;

int main(int argc, char **argv) {
    int key;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    void *(*volatile allocate)(size_t) = malloc;
    void *block = allocate(64);
    as_numbers = block;
    as_pointers = block;
    as_pointers[0] = &target;
#pragma resil loop every(1)
    for (int step = 0; step < 4; step++) {
        if (argc > 1 && step == 1)
            MPI_Comm_set_attr(MPI_COMM_WORLD, key, newlocale(LC_ALL_MASK, "C.UTF-8", NULL));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
