// A library that is built without Resil keeps state in every way: shared, as an object, and with no
// unwind tables. It is first called in the loop.
// RUN: rm -rf %t && mkdir %t && mpicc -O1 -fPIC -c %S/Inputs/stateful.c -o %t/stateful.o
// RUN: mpicc -shared %t/stateful.o -lm -o %t/libstateful.so
// RUN: all-levels --flags '-L%t -Wl,-rpath,%t -lstateful' %t/shared %s
// RUN: all-levels --flags '%t/stateful.o -lm' %t/object %s
//
// A name that begins like a system library's makes no difference.
// RUN: mpicc -O1 -fPIC -shared -fno-asynchronous-unwind-tables %S/Inputs/stateful.c -lm \
// RUN:   -o %t/libmpi_bare.so
// RUN: survive --cc gcc --opt -O1 --expect local --flags '-L%t -Wl,-rpath,%t -lmpi_bare' %t/bare %s
// RUN: grep 'libmpi_bare.so has no unwind tables' %t/bare/gcc-O1.err
#include "../libc/Inputs/ranks.h"
#include "Inputs/stateful.h"

int main(void) {
    start();
    long sum = 0;
    stateful_exported += rank;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        for (int way = 0; way < STATEFUL_WAYS; way++) {
            long count = step >= way % 3 * 5 ? stateful_next(way) : 0;
            printf("rank %d way %d gives %ld\n", rank, way, count);
            sum += count;
        }
        meet();
    }
    printf("result %d %ld\n", rank, sum);
    return MPI_Finalize();
}
