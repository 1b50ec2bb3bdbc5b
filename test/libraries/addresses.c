// Addresses that no type shows: in integers, disguised, hashed, and half of one in a union.
// RUN: all-levels %t %s 2>&1 | FileCheck %s
// CHECK: addresses.c:[[#]]:[[#]]: warning: the address of `local` is kept in an integer
// CHECK: addresses.c:[[#]]:[[#]]: warning: the address of `global` is kept in an integer
// CHECK-NOT: no right recovery
#include "../libc/Inputs/ranks.h"

#include <stdint.h>

static long global[1 << 15];

int main(int argc, char **argv) {
    start();
    long local = argc;
    uintptr_t on_stack = (uintptr_t)&local, in_data = ~(uintptr_t)global, name = (uintptr_t)*argv;
    union {
        long *pointer;
        unsigned short count;
    } both = {&global[1 << 14]};
    both.count = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        SHOW(*(long *)on_stack += *(long *)~in_data += step);
        SHOW(both.count += 3);
        SHOW((strcmp((char *)name, *argv) == 0) + (on_stack % 509 == (uintptr_t)&local % 509));
        meet();
    }
    return MPI_Finalize();
}
