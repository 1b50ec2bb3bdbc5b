#!/usr/bin/env bash
# One installation serves each MPI of MPICH's family, which the wrapper picks by its mpicc.
# REQUIRES: mpich, mvapich, intel-mpi
# RUN: with-mpi mvapich env LIBRARY=mvapich/lib/libmpi.so scenario --cc gcc %t/mvapich %s
# RUN: with-mpi intel env LIBRARY=intel-mpi/lib/libmpi.so.12 scenario --cc gcc %t/intel %s
# RUN: with-mpi mvapich %S/Inputs/compare %t/mvapich 4 %S/../recover/communicators.c
# RUN: with-mpi intel %S/Inputs/compare %t/intel 4 %S/../recover/communicators.c

resilcc main.c ring.c -o ring
ldd ring >libraries
grep "$LIBRARY" libraries
not grep 'libmpich\|libmpi.so.40' libraries

mpirun -n 2 ./plain </dev/null | grep '^result' | sort >expected
resil run -n 2 --spares 1 --every 4 --kill 1@10 --events events ./ring </dev/null >output 2>errors
grep "relaunched from its hosts' memory" errors
grep '"event":"kill"' events | count 1
grep -E '"event":"resume".*"tier":"local".*"iteration":(4|8)}' events | count 2
grep '^result' output | sort | diff expected -

# Each rank takes leave of its launcher, which would otherwise kill those that are still exiting.
RESIL_DIR=saved strace -f -e trace=write -o calls mpirun -n 2 ./ring </dev/null >/dev/null
grep '"cmd=finalize\\n"' calls | count 2

# MPI 4.1 has this function, and the header that the runtime was built with has not.
cat >later.c <<'END'
#include <mpi.h>
int MPI_Type_get_value_index(MPI_Datatype, MPI_Datatype, MPI_Datatype *);
int main(void) {
    MPI_Datatype pair;
    MPI_Init(0, 0);
    MPI_Type_get_value_index(MPI_INT, MPI_INT, &pair);
    return MPI_Finalize();
}
END
resilcc later.c -o later
not resil run -n 1 --dir checkpoints ./later </dev/null 2>errors
grep 'calls MPI_Type_get_value_index, which is not known' errors
