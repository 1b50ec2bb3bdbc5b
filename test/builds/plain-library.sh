#!/usr/bin/env bash
# A library that calls MPI and was not built with the wrapper sees the job without its spares,
# before and after a repair.
# RUN: scenario %t %s

cat >total.c <<'END'
#include <mpi.h>
unsigned long total(unsigned long value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    return value;
}
END
mpicc -O2 -fPIC -shared total.c -o libtotal.so
sed -i 's/^int main/unsigned long total(unsigned long);\n&/; s/ring_pass(value)/total(&)/' main.c
mpicc main.c ring.c -L. -ltotal -Wl,-rpath,"$PWD" -o plain
resilcc main.c ring.c -L. -ltotal -Wl,-rpath,"$PWD" -o app
same-result plain app
